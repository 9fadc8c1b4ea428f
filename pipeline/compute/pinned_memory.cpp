#include "compute/pinned_memory.hpp"

#include <algorithm>
#include <list>
#include <mutex>

namespace pixelmill {

/// One allocation of pinned memory. In OpenCL that is a buffer that the driver allocates on the host, mapped
/// for its whole life.
class PinnedMemory::Mapping {
public:
    Mapping(cl::CommandQueue queue, std::size_t size)
        : bytes(size), queue_(std::move(queue)),
          buffer_(queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes),
          data_(queue_.enqueueMapBuffer(buffer_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes)) {}
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    ~Mapping() {
        clEnqueueUnmapMemObject(queue_(), buffer_(), data_, 0, nullptr, nullptr);
        clFinish(queue_());
    }

    [[nodiscard]] std::uint8_t* data() const { return static_cast<std::uint8_t*>(data_); }
    const std::size_t bytes;

private:
    cl::CommandQueue queue_;
    cl::Buffer buffer_;
    void* data_;
};

class PinnedMemory::FreeList {
public:
    /// A list of exactly one mapping, which can be spliced into another list without allocating.
    using Node = std::list<Mapping>;

    explicit FreeList(cl::CommandQueue queue) : queue_(std::move(queue)) {}

    Node take(std::size_t bytes) {
        Node node;
        {
            const std::scoped_lock lock(mutex_);
            if (const auto spare = std::ranges::find(spares_, bytes, &Mapping::bytes);
                spare != spares_.end()) {
                node.splice(node.end(), spares_, spare);
                spare_bytes_ -= bytes;
                return node;
            }
        }
        explaining_opencl("locking host memory", [&] { node.emplace_back(queue_, bytes); });
        return node;
    }

    void put(Node node) {
        const std::scoped_lock lock(mutex_);
        spare_bytes_ += node.front().bytes;
        spares_.splice(spares_.begin(), node);
        while (spare_bytes_ > most_spare_bytes) {
            spare_bytes_ -= spares_.back().bytes;
            node.splice(node.end(), spares_, std::prev(spares_.end()));
        }
    }

private:
    /// Enough for the frames of one or two 4K streams.
    static constexpr std::size_t most_spare_bytes = 256 << 20;

    cl::CommandQueue queue_;
    std::mutex mutex_;
    std::list<Mapping> spares_; ///< The latest first.
    std::size_t spare_bytes_ = 0;
};

class PinnedMemory::PinnedBlock final : public Block {
public:
    PinnedBlock(std::shared_ptr<FreeList> from, std::size_t bytes)
        : free_list(std::move(from)), node_(free_list->take(bytes)) {}
    PinnedBlock(const PinnedBlock&) = delete;
    PinnedBlock& operator=(const PinnedBlock&) = delete;
    ~PinnedBlock() override { free_list->put(std::move(node_)); }

    std::uint8_t* data() override { return node_.front().data(); }
    const std::shared_ptr<FreeList> free_list;
    cl::Buffer device_copy;

private:
    FreeList::Node node_;
};

PinnedMemory::PinnedMemory(cl::CommandQueue queue)
    : free_list_(std::make_shared<FreeList>(std::move(queue))) {}

FramePool PinnedMemory::make_pool() const {
    return FramePool([free_list = free_list_](std::size_t bytes) {
        return std::make_unique<PinnedBlock>(free_list, bytes);
    });
}

bool PinnedMemory::holds(const Frame& frame) const {
    const auto* block = dynamic_cast<const PinnedBlock*>(frame.memory.get());
    return block && block->free_list == free_list_;
}

cl::Buffer* PinnedMemory::device_copy_of(const Frame& frame) const {
    auto* block = holds(frame) ? static_cast<PinnedBlock*>(frame.memory.get()) : nullptr;
    return block && block->data() == frame.planes[0].data ? &block->device_copy : nullptr;
}

} // namespace pixelmill
