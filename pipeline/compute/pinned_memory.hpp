#pragma once

#include "compute/opencl.hpp"
#include "core/frame_pool.hpp"

namespace pixelmill {

/// Page-locked host memory, which a GPU copies at the speed of its bus while its kernels run. Locking takes
/// milliseconds and stalls the driver, so what one pool gives up is kept for the next. Thread-safe.
class PinnedMemory {
public:
    explicit PinnedMemory(cl::CommandQueue queue);

    [[nodiscard]] FramePool make_pool() const;
    /// Whether the frame came from one of these pools.
    [[nodiscard]] bool holds(const Frame& frame) const;

private:
    class Mapping;
    class Stock;
    class Loan;
    std::shared_ptr<Stock> stock_;
};

} // namespace pixelmill
