#pragma once

#include "filter/engine.hpp"

namespace pixelmill {

/// Builds the program that turns such frames into the picture that a user's filter reads. It holds no user's
/// code, so it may be built while that code is still on trial. A failure is left for the planner to report.
void build_input_conversion(const Engine& engine, const VideoFormat& input);

} // namespace pixelmill
