#include "core/frame_pool.hpp"

#include "core/waiting.hpp"

#include <deque>
#include <mutex>
#include <new>
#include <utility>

namespace pixelmill {
namespace {

class HeapBlock final : public Block {
public:
    explicit HeapBlock(std::size_t bytes) : data_(static_cast<std::uint8_t*>(operator new(bytes, page))) {}
    std::uint8_t* data() override { return data_.get(); }

private:
    static constexpr std::align_val_t page{4096};
    struct Free {
        void operator()(std::uint8_t* data) const { operator delete(data, page); }
    };
    std::unique_ptr<std::uint8_t, Free> data_;
};

} // namespace

/// The unused blocks.
struct FramePool::FreeList {
    /// More than all stages of a stream hold at once.
    static constexpr std::size_t capacity = 8;
    /// Further blocks are kept for this long. A decoder that works far ahead of its reader gets its blocks
    /// back in bursts, and locking new ones for a GPU would take longer than decoding.
    static constexpr Time burst = std::chrono::seconds(1);

    struct Unused {
        std::unique_ptr<Block> block;
        Clock::time_point since;
    };

    std::mutex mutex;
    std::size_t block_bytes = 0;
    std::deque<Unused> blocks; ///< The oldest first.

    std::unique_ptr<Block> take(std::size_t bytes) {
        const std::scoped_lock lock(mutex);
        if (std::exchange(block_bytes, bytes) != bytes)
            blocks.clear();
        if (blocks.empty())
            return nullptr;
        auto block = std::move(blocks.back().block);
        blocks.pop_back();
        return block;
    }

    void put(std::unique_ptr<Block> block, std::size_t bytes) {
        const std::scoped_lock lock(mutex);
        const Clock::time_point now = Clock::now();
        if (bytes == block_bytes)
            blocks.push_back({std::move(block), now});
        while (blocks.size() > capacity && now - blocks.front().since > burst)
            blocks.pop_front();
    }
};

FramePool::FramePool() : FramePool([](std::size_t bytes) { return std::make_unique<HeapBlock>(bytes); }) {}

FramePool::FramePool(Allocator allocator)
    : allocator_(std::move(allocator)), free_list_(std::make_shared<FreeList>()) {}

Frame FramePool::make(const VideoFormat& format) {
    const std::size_t bytes = packed_bytes(format) + tail_padding;
    std::unique_ptr<Block> block = free_list_->take(bytes);
    if (!block)
        block = allocator_(bytes);

    Frame frame{.format = format, .planes = packed_planes(format, block->data())};
    const auto give_back = [pool = std::weak_ptr(free_list_), bytes](Block* used) {
        std::unique_ptr<Block> owned(used);
        if (const auto free_list = pool.lock())
            free_list->put(std::move(owned), bytes);
    };
    frame.memory = std::shared_ptr<Block>(block.release(), give_back);
    return frame;
}

} // namespace pixelmill
