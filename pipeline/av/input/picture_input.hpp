#pragma once

#include "av/input/input.hpp"

namespace pixelmill {

/// Opens a local picture, or numbered ones, with the pictures layer. Null for any input that libav should
/// read. Throws Error.
std::unique_ptr<Source> open_picture_input(const InputOptions& options);

} // namespace pixelmill
