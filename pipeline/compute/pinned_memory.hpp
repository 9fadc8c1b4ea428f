#pragma once

#include "compute/opencl.hpp"
#include "core/frame_pool.hpp"

namespace pixelmill {

/// Page-locked host memory, which a GPU copies at the speed of its bus while its kernels run. Locking it
/// takes milliseconds and stalls the driver, so memory that one pool releases is kept for reuse by others.
/// Thread-safe.
class PinnedMemory {
public:
    explicit PinnedMemory(cl::CommandQueue queue);

    [[nodiscard]] FramePool make_pool() const;
    /// Whether the frame came from one of these pools.
    [[nodiscard]] bool holds(const Frame& frame) const;
    /// A buffer on the device that belongs to the frame's memory, and is reused with it. Whoever makes that
    /// buffer must fill it for every frame of the pool. Null unless the frame starts a block of these pools.
    [[nodiscard]] cl::Buffer* device_copy_of(const Frame& frame) const;

private:
    class Mapping;
    class FreeList;
    class PinnedBlock;
    std::shared_ptr<FreeList> free_list_;
};

} // namespace pixelmill
