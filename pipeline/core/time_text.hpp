#pragma once

#include "core/time.hpp"

#include <optional>
#include <string_view>

namespace pixelmill {

/// Containers round times to the millisecond, and so do people. Times this close count as the same.
inline constexpr Time time_tolerance = std::chrono::microseconds(501);

/// A length of time as FFmpeg spells it: seconds, 200ms, or [HH:]MM:SS[.fraction].
std::optional<Time> parse_time(std::string_view text);

} // namespace pixelmill
