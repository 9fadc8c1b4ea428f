#pragma once

#include "compiler/lane_kernel.hpp"
#include "filter/plan/kernel_roles.hpp"

namespace pixelmill {

/// Which of a vectorised kernel's pictures stay in registers, so that it shares a pass with its neighbours.
struct Fusion {
    bool input = false;  ///< It takes the pixels `p` of the pass.
    bool output = false; ///< It leaves its result there.
};

/// What the kernel's own code allows. `range` is that of its work items, and the sizes are those of its
/// pictures.
Fusion possible_fusion(const LaneKernel& kernel, const KernelRoles& roles, Size range, Size input,
                       Size output);

/// Adds a call of a vectorised kernel to a pass. `launch` is the pass that would run it one work item at a
/// time, whose bindings of fused pictures are ignored. Pixels that the kernel leaves unwritten in a fused
/// output get the grey `clear_level`. `roles` matters only for fused pictures.
void call_vectorised(LanePass& pass, const Pass& launch, const LaneKernel& kernel, const KernelRoles& roles,
                     Fusion fusion, float clear_level);

/// What the code of vectorised kernels needs before it, after the preludes of every pass.
std::string vectorised_prelude();

/// The range of a pass that `set_kernel_range` has filled in. Throws LaneBuildError if the range or a picture
/// is too large for the 32-bit offsets of vectorised code.
Size vectorised_range(const Pass& pass, Size input, Size output);

} // namespace pixelmill
