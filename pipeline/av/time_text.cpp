#include "av/time_text.hpp"

extern "C" {
#include <libavutil/parseutils.h>
}

namespace pixelmill {

std::optional<Time> parse_time(const std::string& text) {
    constexpr std::chrono::microseconds longest = std::chrono::years(100);
    std::int64_t microseconds = 0;
    if (av_parse_time(&microseconds, text.c_str(), 1) < 0 || microseconds < 0 ||
        microseconds > longest.count())
        return std::nullopt;
    return std::chrono::microseconds(microseconds);
}

} // namespace pixelmill
