#pragma once

#include "daemon/http/http.hpp"

#include <mutex>

namespace pixelmill {

/// What a client may do. Each includes those before it.
enum class Access { anyone, view, control };

/// The tokens of the TCP port. Thread-safe.
class Tokens {
public:
    /// `view` is empty for none.
    void set(std::string control, std::string view);
    /// Takes the same time however much of a wrong token is right.
    [[nodiscard]] Access access_of(const HttpRequest& request) const;

private:
    mutable std::mutex mutex_;
    std::string control_;
    std::string view_;
};

/// 128 random bits, in hex.
std::string fresh_token();

/// Whether a browser says that a page of another origin has sent this request.
bool from_other_origin(const HttpRequest& request);

} // namespace pixelmill
