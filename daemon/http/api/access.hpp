#pragma once

#include "daemon/http/http.hpp"

#include <mutex>

namespace pixelmill {

/// What a client may do. Each includes those before it.
enum class Access { anyone, view, control };

struct Grant {
    Access access = Access::anyone;
    std::stop_token revoked; ///< Requested when the token that gave this access is replaced.
};

/// The tokens of the TCP port. Thread-safe.
class Tokens {
public:
    /// `view` is empty for none.
    void set(std::string control, std::string view);
    /// Takes the same time however much of a wrong token is right.
    [[nodiscard]] Grant grant_for(const HttpRequest& request) const;

private:
    struct Token {
        std::string text;
        std::stop_source replaced;
    };

    mutable std::mutex mutex_;
    Token control_;
    Token view_;
};

/// 128 random bits, in hex.
std::string random_token();

/// Whether a browser says that a page of another origin has sent this request.
bool from_other_origin(const HttpRequest& request);

} // namespace pixelmill
