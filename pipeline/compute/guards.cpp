#include "compute/guards.hpp"

#include <algorithm>

namespace pixelmill {

std::pair<cl::Buffer, std::size_t> Guards::allocate(std::size_t bytes) {
    // Wide enough for an index that counts bytes where it should count float4 pixels.
    const std::size_t guard_bytes =
        (std::min<std::size_t>(16 * bytes, 16 << 20) / page_bytes + 4) * page_bytes;

    std::vector<std::uint8_t> contents(2 * guard_bytes + bytes, fill_);
    cl::Buffer whole(queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, contents.size());
    write_and_wait(queue_, whole, contents);
    buffers_.push_back({whole, guard_bytes, bytes, fill_});
    ++fill_; // Each buffer has its own, so that a copy between guard areas is noticed.
    return {whole, guard_bytes};
}

bool Guards::overwritten() const {
    for (const Guarded& buffer : buffers_) {
        std::vector<std::uint8_t> guard(buffer.guard_bytes);
        for (const std::size_t offset : {std::size_t{0}, buffer.guard_bytes + buffer.bytes}) {
            queue_.enqueueReadBuffer(buffer.whole, CL_TRUE, offset, guard.size(), guard.data());
            if (guard.front() != buffer.fill || !std::equal(guard.begin() + 1, guard.end(), guard.begin()))
                return true;
        }
    }
    return false;
}

} // namespace pixelmill
