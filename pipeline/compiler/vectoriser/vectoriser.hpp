// source -> front_end -> syntax tree -> lowering -> code for one work item -> shapes -> writers -> code for
// 16
#pragma once

#include "compiler/lane_kernel.hpp"

namespace pixelmill::vectoriser {

/// Vectorises every kernel of an OpenCL C source.
LaneKernels vectorise_all(const std::string& source);

} // namespace pixelmill::vectoriser
