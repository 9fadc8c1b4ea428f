#pragma once

#include "core/time.hpp"

#include <optional>
#include <string>

namespace pixelmill {

/// A length of time as FFmpeg spells it: seconds, 200ms, or [HH:]MM:SS[.fraction].
std::optional<Time> parse_time(const std::string& text);

} // namespace pixelmill
