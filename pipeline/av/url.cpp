#include "av/url.hpp"

#include "av/libav.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

extern "C" {
#include <libavutil/parseutils.h>
}

#include <arpa/inet.h>

#include <array>

namespace pixelmill {
namespace {

constexpr std::string_view after_scheme = "://";
constexpr auto nowhere = std::string_view::npos;

bool is_host_character(unsigned char c) {
    return std::isalnum(c) || c >= 128 || std::string_view(".-_:%").find(c) != nowhere;
}

/// libav takes any text for a host, and reads a port only up to its first letter.
bool is_well_formed(std::string_view host_and_port, const std::string& host, int port) {
    const std::string written = host_and_port.starts_with('[') ? '[' + host + ']' : host;
    return std::ranges::all_of(host, is_host_character) && port <= 65535 &&
           host_and_port == (port < 0 ? written : fmt::format("{}:{}", written, port));
}

/// libav ends the host at the first / ? or #. If that character is in a password, as in
/// "rtsp://admin:p@ss/word@camera", it would look up a piece of the password. The sign of that is a later at
/// sign, unless it is in a value ("?user=me@example.com") or the host is beyond doubt.
bool may_be_cut_password(std::string_view authority, const std::string& host, std::string_view path) {
    const std::size_t at = path.find('@');
    in_addr ipv4{};
    const bool certain =
        host == "localhost" || host.find(':') != nowhere || inet_pton(AF_INET, host.c_str(), &ipv4) == 1;
    return at != nowhere && !certain &&
           (path.starts_with('#') || (authority.find(':') != nowhere && path.find('=') > at));
}

/// Escapes only the characters that would end the user name and password, or be decoded, since libav's RTSP
/// code has room for just 127 bytes.
std::string escaped_for_account(std::string_view text) {
    std::string result;
    for (const unsigned char c : text)
        if (c <= ' ' || std::string_view("%/?#@[]+'\"").find(c) != nowhere)
            result += fmt::format("%{:02X}", c);
        else
            result += c;
    return result;
}

} // namespace

std::optional<Url> Url::parse(std::string_view location) {
    Url url;
    url.scheme_ = url_scheme(location);
    if (url.scheme_.empty())
        return std::nullopt;

    const std::string text(location);
    std::string host(text.size(), '\0');
    std::string path(text.size(), '\0');
    int port = -1;
    av_url_split(nullptr, 0, nullptr, 0, host.data(), host.size(), &port, path.data(), path.size(),
                 text.c_str());
    host.resize(host.find('\0'));
    path.resize(path.find('\0'));

    std::string_view authority = location.substr(url.scheme_.size() + after_scheme.size());
    authority.remove_suffix(path.size());
    url.account_ = authority.substr(0, authority.rfind('@') + 1);
    url.host_and_port_ = authority.substr(url.account_.size());
    url.host_ = host;
    url.port_ = port;
    url.path_ = path;
    if (url.scheme_ != "file" &&
        (!is_well_formed(url.host_and_port_, host, port) || may_be_cut_password(authority, host, path)))
        throw UsageError("the URL has no clear host and port; in a user name or password write / ? # as "
                         "%2F %3F %23, and after the host write @ as %40");
    return url;
}

std::string Url::shown() const {
    return scheme_ == "file" ? with_secrets() : fmt::format("{}://{}", scheme_, host_and_port_);
}

std::string Url::redacted() const {
    Url marked = *this;
    if (account_.size() > 1)
        marked.account_ = fmt::format("{}@", redaction_mark);
    if (path_.size() > 1)
        marked.path_ = fmt::format("/{}", redaction_mark);
    return (scheme_ == "file" ? *this : marked).with_secrets();
}

bool Url::is_redacted() const {
    const std::string_view password = std::string_view(account_).substr(account_.find(':') + 1);
    return password == fmt::format("{}@", redaction_mark) ||
           path_.find(fmt::format("/{}", redaction_mark)) != nowhere;
}

std::string Url::with_secrets() const {
    return fmt::format("{}://{}{}{}", scheme_, account_, host_and_port_, path_);
}

bool Url::has_parameter(const char* key) const {
    std::array<char, 1> value{};
    const std::size_t query = path_.find('?');
    return query != nowhere && av_find_info_tag(value.data(), value.size(), key, &path_[query]);
}

void Url::set_account(std::string_view username, std::string_view password) {
    account_ = fmt::format("{}:{}@", escaped_for_account(username), escaped_for_account(password));
}

std::string shown_location(std::string_view location) {
    constexpr const char* invalid = "(an invalid URL)";
    try {
        const std::optional<Url> url = Url::parse(location);
        return url ? url->shown() : is_mistyped_url(location) ? invalid : std::string(location);
    } catch (const UsageError&) {
        return invalid;
    }
}

} // namespace pixelmill
