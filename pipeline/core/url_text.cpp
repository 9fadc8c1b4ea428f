#include "core/url_text.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

#include <array>
#include <filesystem>

namespace pixelmill {

std::string url_scheme(std::string_view location) {
    const std::size_t end = location.find("://");
    const std::string_view scheme = location.substr(0, end == std::string_view::npos ? 0 : end);
    const bool valid =
        std::ranges::all_of(scheme, [](unsigned char c) { return std::isalnum(c) || c == '+'; });
    return valid ? lower_case(scheme) : std::string();
}

bool is_mistyped_url(std::string_view location) {
    const std::string text = lower_case(location);
    const auto holds = [&](std::string_view piece) { return text.find(piece) != std::string_view::npos; };
    const auto in_order = [&](const char* first, char second) {
        return text.find(second, text.find_first_of(first)) != std::string_view::npos;
    };
    // A scheme with the wrong punctuation after it. It need not come first: a folder may have been put in
    // front.
    const auto holds_scheme = [&](std::string_view scheme) {
        return std::ranges::any_of(std::array{":", ";", "//", "s:", "s;", "s//"}, [&](const char* signs) {
            return holds(fmt::format("{}{}", scheme, signs));
        });
    };
    const bool like_url = holds(":/") || in_order(":", '@') || in_order("?&", '=') ||
                          std::ranges::any_of(std::array{"rtsp", "rtmp", "http", "srt"}, holds_scheme);
    std::error_code absent;
    return like_url && url_scheme(location).empty() && !text.starts_with("test:") &&
           !std::filesystem::exists(location, absent);
}

void refuse_mistyped_url() {
    throw UsageError("the location is neither a file nor a URL such as rtsp://HOST/PATH; it is not shown, "
                     "since it may hold a password");
}

} // namespace pixelmill
