#include "core/frame_pool.hpp"

#include <mutex>
#include <new>
#include <utility>
#include <vector>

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

/// The unused blocks. Frames share it, so that they can be returned after the pool is gone.
struct FramePool::FreeList {
    /// More than all stages of a stream hold at once. Further blocks are freed.
    static constexpr std::size_t capacity = 8;

    std::mutex mutex;
    std::size_t block_bytes = 0;
    std::vector<std::unique_ptr<Block>> blocks;

    std::unique_ptr<Block> take(std::size_t bytes) {
        const std::scoped_lock lock(mutex);
        if (std::exchange(block_bytes, bytes) != bytes)
            blocks.clear();
        if (blocks.empty())
            return nullptr;
        auto block = std::move(blocks.back());
        blocks.pop_back();
        return block;
    }

    void put(std::unique_ptr<Block> block, std::size_t bytes) {
        const std::scoped_lock lock(mutex);
        if (bytes == block_bytes && blocks.size() < capacity)
            blocks.push_back(std::move(block));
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
    frame.memory = std::shared_ptr<Block>(block.release(), [free_list = free_list_, bytes](Block* used) {
        free_list->put(std::unique_ptr<Block>(used), bytes);
    });
    return frame;
}

} // namespace pixelmill
