#include "daemon/http/api/access.hpp"

#include "av/sha256.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "daemon/supervisor/supervisor.hpp"

#include <unistd.h>

#include <array>

namespace pixelmill {
namespace {

std::string header_of(const HttpRequest& request, const std::string& name) {
    const auto found = request.headers.find(name);
    return found == request.headers.end() ? "" : found->second;
}

/// The time depends on the length of `given` alone.
bool is_token(std::string_view given, std::string_view token) {
    if (token.empty())
        return false;
    volatile std::size_t difference = given.size() ^ token.size();
    for (std::size_t i = 0; i < given.size(); ++i)
        difference = difference | static_cast<unsigned char>(given[i] ^ token[i % token.size()]);
    return difference == 0;
}

} // namespace

void Tokens::set(std::string control, std::string view) {
    const std::scoped_lock lock(mutex_);
    const auto replace = [](Token& token, std::string text) {
        if (token.text != text)
            std::exchange(token, {.text = std::move(text)}).replaced.request_stop();
    };
    replace(control_, std::move(control));
    replace(view_, std::move(view));
}

Grant Tokens::grant_for(std::string_view given) const {
    const std::scoped_lock lock(mutex_);
    const bool control = is_token(given, control_.text);
    const bool view = is_token(given, view_.text);
    if (control)
        return {Access::control, control_.replaced.get_token()};
    return view ? Grant{Access::view, view_.replaced.get_token()} : Grant{};
}

std::string Tokens::Token::ticket(std::string_view event) const {
    return sha256_of(fmt::format("{} {}", event, ticket_secret)).substr(0, ticket_secret.size());
}

std::string Tokens::ticket(Access access, std::string_view event) const {
    const std::scoped_lock lock(mutex_);
    return (access == Access::control ? control_ : view_).ticket(event);
}

Grant Tokens::grant_for_ticket(std::string_view given, std::string_view event) const {
    const std::scoped_lock lock(mutex_);
    if (is_token(given, control_.ticket(event)))
        return {Access::control, control_.replaced.get_token()};
    return is_token(given, view_.ticket(event)) ? Grant{Access::view, view_.replaced.get_token()} : Grant{};
}

Grant grant_for(const HttpRequest& request, const Tokens& tokens, const KeyStore& keys) {
    const std::string authorization = header_of(request, "authorization");
    std::string_view words = authorization;
    const std::string_view bearer = lower_case(take_word(words)) == "bearer" ? trimmed(words) : "";
    if (Grant grant = tokens.grant_for(bearer); grant.access != Access::anyone)
        return grant;
    const auto query = request.query();
    constexpr std::string_view events = "/api/stored-events/";
    if (request.method == "GET" && request.path().starts_with(events) && query.contains("ticket"))
        return tokens.grant_for_ticket(query.at("ticket"),
                                       split(request.path().substr(events.size()), '/').front());
    const auto key = keys.find(query.contains("key") ? query.at("key") : bearer);
    return key ? Grant{.revoked = key->revoked, .key = key} : Grant{};
}

bool may_see(const Supervisor& supervisor, Access access, const std::string& stream) try {
    return access == Access::control ||
           (access == Access::view && !supervisor.find(stream)->hidden().stop_requested());
} catch (const NotFound&) {
    return false;
}

std::string random_token() {
    std::array<std::uint64_t, 2> bits{};
    if (getentropy(bits.data(), sizeof bits) != 0)
        throw Error("cannot make a token: {}", errno_text());
    return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

bool from_other_origin(const HttpRequest& request) {
    // This header is right even if a proxy rewrites Host, but browsers send it only to HTTPS and loopback.
    if (const std::string site = header_of(request, "sec-fetch-site"); !site.empty())
        return site != "same-origin" && site != "none";
    const std::string origin = header_of(request, "origin");
    return !origin.empty() && !origin.ends_with("://" + header_of(request, "host"));
}

} // namespace pixelmill
