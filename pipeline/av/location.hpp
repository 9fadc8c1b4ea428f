#pragma once

#include "av/url.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace pixelmill {

/// Whether this is a /dev/video* device, or a link to one.
bool is_video_device(const std::string& location);

/// Whether the folder exists in which a file of this name would lie.
bool has_existing_folder(const std::string& path);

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
