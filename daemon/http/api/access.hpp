#pragma once

#include "daemon/http/http.hpp"
#include "daemon/state/key_store.hpp"

#include <mutex>

namespace pixelmill {

class Supervisor;

/// What a client may do. Each includes those before it.
enum class Access { anyone, view, control };

struct Grant {
    Access access = Access::anyone;
    std::stop_token revoked;      ///< Requested when its token is replaced, or its key is revoked.
    std::optional<StreamKey> key; ///< It adds the routes of its scope, for its stream.
};

/// 128 random bits, in hex.
std::string random_token();

/// The tokens of the TCP port. Thread-safe.
class Tokens {
public:
    /// `view` is empty for none.
    void set(std::string control, std::string view);
    /// Takes the same time however much of a wrong token is right.
    [[nodiscard]] Grant grant_for(std::string_view given) const;

    /// What stands in for the token of `access` in the addresses of one event's picture and clips, since
    /// browsers send no header for those. It is good until that token is replaced, or the daemon ends.
    [[nodiscard]] std::string ticket(Access access, std::string_view event) const;
    [[nodiscard]] Grant grant_for_ticket(std::string_view given, std::string_view event) const;

private:
    struct Token {
        std::string text;
        std::stop_source replaced;
        std::string ticket_secret = random_token();

        [[nodiscard]] std::string ticket(std::string_view event) const;
    };

    mutable std::mutex mutex_;
    Token control_;
    Token view_;
};

/// What a request to the TCP port may do. A token counts only in the Authorization header, since URLs end up
/// in logs and histories. A key counts there too, and as `key` in the query. A ticket counts as `ticket`
/// there.
Grant grant_for(const HttpRequest& request, const Tokens& tokens, const KeyStore& keys);

/// Whether a client may learn anything about this stream, such as its status, results or events. The viewing
/// token may not if the stream is hidden, or no longer exists. Thread-safe, and never waits.
bool may_see(const Supervisor& supervisor, Access access, const std::string& stream);

/// Whether a browser says that a page of another origin has sent this request.
bool from_other_origin(const HttpRequest& request);

} // namespace pixelmill
