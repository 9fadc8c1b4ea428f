#pragma once

#include "compiler/lane_kernel.hpp"
#include "compiler/vectoriser/shapes.hpp"

namespace pixelmill::vectoriser {

/// The OpenCL C that `LaneKernel::code` describes, for the kernel's name and arguments.
std::string write_function(const Code& code, const std::vector<Shape>& shapes, const LaneKernel& kernel);

} // namespace pixelmill::vectoriser
