#pragma once

#include "compute/device.hpp"
#include "core/frame_pool.hpp"

namespace pixelmill {

/// A pool of frames in page-locked memory, which a GPU copies at the speed of its bus while its kernels run.
FramePool make_pinned_pool(const Device& device);

/// Whether the frame came from such a pool of this device.
bool is_pinned(const Frame& frame, const Device& device);

} // namespace pixelmill
