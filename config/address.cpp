#include "config/address.hpp"

#include "av/url.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

#include <sys/un.h>

#include <charconv>

namespace pixelmill {
namespace {

bool remove_prefix(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix))
        return false;
    text.remove_prefix(prefix.size());
    return true;
}

Address unix_address(const std::filesystem::path& path) {
    constexpr std::size_t longest = sizeof(sockaddr_un::sun_path) - 1;
    Address address{.path = path.lexically_normal()};
    if (!address.path.has_filename())
        throw UsageError("'{}' names no socket file", path.string());
    if (address.path.native().size() > longest)
        throw UsageError("the socket path {} is longer than the limit of {} bytes", path.string(), longest);
    return address;
}

Address tcp_address(std::string_view text) {
    const auto colon = text.rfind(':');
    const std::string_view port = colon == std::string_view::npos ? text : text.substr(colon + 1);
    std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
    if (host.ends_with(']') && remove_prefix(host, "["))
        host.remove_suffix(1);

    Address address{.host = host.empty() || host == "localhost" ? "127.0.0.1" : std::string(host)};
    const auto [end, error] = std::from_chars(port.begin(), port.end(), address.port);
    if (error != std::errc{} || end != port.end() || address.port == 0)
        throw UsageError("'{}' needs a port from 1 to 65535, as in 127.0.0.1:9000", shown_location(text));
    return address;
}

} // namespace

Address Address::parse(std::string_view text, const std::filesystem::path& folder) {
    text = trimmed(text);
    if (remove_prefix(text, "tcp://"))
        return tcp_address(text);
    if (remove_prefix(text, "unix://") || remove_prefix(text, "unix:"))
        return unix_address(folder / text);
    if (text.find("://") != std::string_view::npos)
        throw UsageError("'{}' is a URL; a socket's address is a path or HOST:PORT", shown_location(text));

    const auto holds = [&](char c) { return text.find(c) != std::string_view::npos; };
    const bool only_digits = text.find_first_not_of("0123456789.") == std::string_view::npos;
    return !holds('/') && (holds(':') || only_digits) ? tcp_address(text) : unix_address(folder / text);
}

std::string Address::text() const {
    if (!is_tcp())
        return path;
    return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                               : fmt::format("[{}]:{}", host, port);
}

} // namespace pixelmill
