#include "compute/pinned_pool.hpp"

namespace pixelmill {
namespace {

/// OpenCL's way to pinned memory: a buffer that the driver allocates on the host, mapped for its whole life.
class PinnedBlock final : public Block {
public:
    PinnedBlock(cl::Context context, cl::CommandQueue queue, std::size_t bytes)
        : context_(std::move(context)), queue_(std::move(queue)),
          buffer_(context_, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes),
          data_(queue_.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes)) {}
    PinnedBlock(const PinnedBlock&) = delete;
    PinnedBlock& operator=(const PinnedBlock&) = delete;

    ~PinnedBlock() override {
        clEnqueueUnmapMemObject(queue_(), buffer_(), data_, 0, nullptr, nullptr);
        clFinish(queue_());
    }

    std::uint8_t* data() override { return static_cast<std::uint8_t*>(data_); }
    [[nodiscard]] const cl::Context& context() const { return context_; }

private:
    cl::Context context_;
    cl::CommandQueue queue_;
    cl::Buffer buffer_;
    void* data_;
};

} // namespace

FramePool make_pinned_pool(const Device& device) {
    return FramePool([context = device.context(), queue = device.setup_queue()](std::size_t bytes) {
        return std::make_unique<PinnedBlock>(context, queue, bytes);
    });
}

bool is_pinned(const Frame& frame, const Device& device) {
    const auto* block = dynamic_cast<const PinnedBlock*>(frame.memory.get());
    return block && block->context()() == device.context()();
}

} // namespace pixelmill
