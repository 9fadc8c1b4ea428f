#pragma once

#include "compute/opencl.hpp"

namespace pixelmill {

/// Makes buffers that lie between two guard areas, to catch a kernel that goes out of bounds.
class Guards {
public:
    /// The bytes of the first buffer's guard areas start as `fill`.
    Guards(cl::CommandQueue queue, std::uint8_t fill) : queue_(std::move(queue)), fill_(fill) {}

    static constexpr std::size_t page_bytes = 4096;

    /// Returns a buffer that includes the guard areas, and the offset of the `bytes` between them, which is
    /// whole pages.
    std::pair<cl::Buffer, std::size_t> allocate(std::size_t bytes);

    /// Whether anything has written to a guard area. Call it while the device is idle.
    [[nodiscard]] bool overwritten() const;

private:
    struct Guarded {
        cl::Buffer whole;
        std::size_t guard_bytes;
        std::size_t bytes;
        std::uint8_t fill;
    };

    cl::CommandQueue queue_;
    std::uint8_t fill_;
    std::vector<Guarded> buffers_;
};

} // namespace pixelmill
