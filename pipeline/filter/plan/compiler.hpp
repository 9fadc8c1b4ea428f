#pragma once

#include "compute/device.hpp"

namespace pixelmill {

/// What a fused pass puts before each name of its `number`th filter, so that two filters' names never clash.
std::string name_prefix(std::size_t number);

/// Builds a source whose `#line` directives lead back to its files.
/// Throws BuildError with each error as "FILE:LINE:COLUMN: error: TEXT", and that line, whatever the driver.
std::shared_ptr<const Program> compile(Device& device, const std::string& source);

} // namespace pixelmill
