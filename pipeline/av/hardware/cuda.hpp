// Left to itself, libav downloads NVDEC's frames one at a time for the whole process, each through a buffer
// of the driver's. These two functions lift that limit. They take a CUDA device of libav's, and need no CUDA
// toolkit.
#pragma once

#include "av/libav.hpp"

namespace pixelmill::cuda {

void use_a_queue_for_each_thread(AVBufferRef& device);

/// Lets the card write straight into this memory while the result lives. Null if the driver declines.
std::shared_ptr<void> register_memory(AVBufferRef& device, void* data, std::size_t bytes);

} // namespace pixelmill::cuda
