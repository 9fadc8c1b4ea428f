#include "av/location.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace pixelmill {
namespace {

std::string with_percent_doubled(std::string_view text) {
    std::string result;
    for (const char c : text)
        result.append(c == '%' ? 2 : 1, c);
    return result;
}

} // namespace

bool is_video_device(const std::string& location) {
    std::error_code absent;
    return location.starts_with("/dev/video") ||
           std::filesystem::canonical(location, absent).string().starts_with("/dev/video");
}

bool has_existing_folder(const std::string& path) {
    std::error_code absent;
    return is_directory(std::filesystem::absolute(path, absent).parent_path(), absent);
}

std::optional<NumberedName> NumberedName::parse(std::string_view path) {
    for (std::size_t mark = path.rfind('/') + 1; (mark = path.find('%', mark)) != std::string_view::npos;
         ++mark) {
        const std::string_view rest = path.substr(mark + 1);
        const bool padded = rest.size() >= 3 && rest[0] == '0' && rest[1] >= '1' && rest[1] <= '9';
        const std::size_t letter = padded ? 2 : 0;
        if (rest.substr(letter).starts_with('d'))
            return NumberedName{.before = std::string(path.substr(0, mark)),
                                .digits = padded ? static_cast<std::size_t>(rest[1] - '0') : 1,
                                .after = std::string(rest.substr(letter + 1))};
    }
    return std::nullopt;
}

std::string NumberedName::with(long number) const {
    return fmt::format("{}{:0{}}{}", before, number, digits, after);
}

std::string NumberedName::pattern() const {
    return fmt::format("{}%0{}d{}", with_percent_doubled(before), digits, with_percent_doubled(after));
}

} // namespace pixelmill
