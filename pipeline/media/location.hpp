#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pixelmill {

/// "rtsp" for "RTSP://camera/main". Empty for a local path, whatever colons it holds.
std::string url_scheme(std::string_view location);

/// `text` with no user name, password or query in any URL in it.
std::string without_credentials(std::string_view text);

/// Whether this is a /dev/video* device, or a link to one.
bool is_video_device(const std::string& location);

/// A file name with a place for a number, `%d` or `%04d`. Every other character is literal.
struct NumberedName {
    std::string before;
    std::size_t digits = 0;
    std::string after;

    static std::optional<NumberedName> parse(std::string_view path);
    [[nodiscard]] std::string with(long number) const;
    /// As libav's image2 format wants it.
    [[nodiscard]] std::string pattern() const;
};

} // namespace pixelmill
