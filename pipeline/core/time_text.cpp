#include "core/time_text.hpp"

#include "core/text.hpp"

namespace pixelmill {

std::optional<Time> parse_time(std::string_view text) {
    const double unit = text.ends_with("ms") ? 1e-3 : text.ends_with("us") ? 1e-6 : 1;
    text.remove_suffix(unit < 1 ? 2 : text.ends_with('s') ? 1 : 0);

    const std::vector<std::string_view> parts = split(text, ':');
    double units = 0;
    for (const std::string_view& part : parts) {
        const char* allowed = &part == &parts.back() ? "0123456789." : "0123456789";
        const auto number =
            part.find_first_not_of(allowed) == std::string_view::npos ? parse_number(part) : std::nullopt;
        if (!number || (&part != &parts.front() && *number >= 60))
            return std::nullopt;
        units = 60 * units + *number;
    }
    if (parts.size() > 3 || units * unit > to_seconds(two_centuries / 2))
        return std::nullopt;
    return from_seconds(units * unit);
}

} // namespace pixelmill
