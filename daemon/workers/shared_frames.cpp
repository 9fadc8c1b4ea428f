#include "daemon/workers/shared_frames.hpp"

#include "core/error.hpp"

#include <algorithm>
#include <atomic>

namespace pixelmill {
namespace {

/// The last bytes of each buffer.
struct alignas(64) BufferState {
    std::atomic<std::int32_t> frames_held; ///< The sender counts up, and the receiver down.
    std::atomic<std::int32_t> retired;     ///< The sender has let go of the buffer.
};

BufferState& state_of_buffer(const SharedMemory& memory) {
    return *reinterpret_cast<BufferState*>(memory.bytes().last(sizeof(BufferState)).data());
}

class SharedBlock final : public Block {
public:
    explicit SharedBlock(std::size_t bytes)
        : memory("pixelmill-worker", (bytes / sizeof(BufferState) + 2) * sizeof(BufferState),
                 SharedMemory::Access::read_and_write) {}
    SharedBlock(const SharedBlock&) = delete;
    SharedBlock& operator=(const SharedBlock&) = delete;
    ~SharedBlock() override { state_of_buffer(memory).retired = 1; }

    std::uint8_t* data() override { return memory.bytes().data(); }

    SharedMemory memory;
    const std::uint64_t number = unique_number();
    /// A buffer crosses only one channel, so that its descriptor need not stay open.
    std::atomic<std::uint64_t> sender = 0;
    PassedFile unannounced = std::make_shared<Descriptor>(memory.take_descriptor());
};

/// Gives a received frame's buffer back.
class BorrowedBuffer final : public FrameMemory {
public:
    explicit BorrowedBuffer(std::shared_ptr<SharedMemory> memory) : memory_(std::move(memory)) {}
    BorrowedBuffer(const BorrowedBuffer&) = delete;
    BorrowedBuffer& operator=(const BorrowedBuffer&) = delete;
    ~BorrowedBuffer() override { --state_of_buffer(*memory_).frames_held; }

private:
    std::shared_ptr<SharedMemory> memory_;
};

SharedBlock& shared_block_of(const std::shared_ptr<FrameMemory>& memory) {
    return static_cast<SharedBlock&>(*memory);
}

/// Whether the frame fills a shared block that is this sender's, or that now becomes so.
bool claim_block(const Frame& frame, std::uint64_t sender) {
    auto* block = dynamic_cast<SharedBlock*>(frame.memory.get());
    const auto same = [](const Plane& a, const Plane& b) { return a.data == b.data && a.stride == b.stride; };
    if (!block || !std::ranges::equal(frame.planes, packed_planes(frame.format, block->data()), same))
        return false;
    std::uint64_t owner = 0;
    return block->sender.compare_exchange_strong(owner, sender) || owner == sender;
}

/// Returns whether the receiver knows the block now.
bool announce_once(SharedBlock& block, const FrameSender::Announce& announce) {
    if (block.unannounced && announce({block.number, block.unannounced}))
        block.unannounced.reset();
    return !block.unannounced;
}

} // namespace

std::unique_ptr<Block> make_shared_block(std::size_t bytes) {
    return std::make_unique<SharedBlock>(bytes);
}

void require_valid_format(const VideoFormat& format) {
    require_frame_size(format.size, "a frame");
    const auto up_to = [](auto value, auto highest) {
        return value >= decltype(value){} && value <= highest;
    };
    const auto is_valid = [&](const PixelFormat::Channel& channel) {
        return up_to(channel.plane, 3) && up_to(channel.step, 4) &&
               up_to(channel.offset, std::max(0, channel.step - 1));
    };
    const PixelFormat& pixels = format.pixels;
    if (!up_to(pixels.model, PixelFormat::Model::grey) || pixels.depth < 8 || pixels.depth > 16 ||
        !up_to(pixels.shift, 16 - pixels.depth) || !up_to(pixels.chroma_shift_x, 1) ||
        !up_to(pixels.chroma_shift_y, 1) || !std::ranges::all_of(pixels.channels, is_valid) ||
        pixels.channels[0].step == 0 || !up_to(format.field_order, FieldOrder::bottom_first) ||
        !up_to(format.chroma_siting, ChromaSiting::bottom) || format.sample_aspect.num <= 0 ||
        format.sample_aspect.den <= 0 || format.original_pixels)
        throw Error("a frame has an impossible format");
}

std::optional<message::SharedFrame> FrameSender::share(const Frame& frame) {
    message::SharedFrame shared{frame.format, frame.properties, frame.side_data};
    shared.format.original_pixels.reset(); // Frame::original stays behind.
    if (!frame.has_pixels())
        return shared;

    std::ignore = lent(); // The buffers that have come back can be used for the copy.
    const auto memory = claim_block(frame, number_) ? frame.memory : copy_of(frame).memory;
    SharedBlock& block = shared_block_of(memory);
    if (!announce_once(block, announce_))
        return std::nullopt;
    ++state_of_buffer(block.memory).frames_held;
    lent_.push_back(memory);
    shared.buffer = block.number;
    return shared;
}

void FrameSender::announce_buffer_of(const Frame& frame) {
    if (claim_block(frame, number_))
        announce_once(shared_block_of(frame.memory), announce_);
}

Frame FrameSender::copy_of(const Frame& frame) {
    constexpr std::size_t most_pools = 8;
    const std::size_t bytes = packed_bytes(frame.format);
    auto pool = std::ranges::find(pools_, bytes, &std::pair<std::size_t, FramePool>::first);
    if (pool == pools_.end())
        pool = pools_.emplace(pools_.end(), bytes, FramePool(make_shared_block));
    Frame copy = pool->second.make(frame.format);
    std::rotate(pools_.begin(), pool, pool + 1); // The one that has been unused for longest comes last.
    pools_.resize(std::min(pools_.size(), most_pools));
    shared_block_of(copy.memory).sender = number_;
    copy_pixels(frame, copy);
    return copy;
}

void FrameSender::take_back_latest() {
    --state_of_buffer(shared_block_of(lent_.back()).memory).frames_held;
}

std::size_t FrameSender::lent() {
    std::erase_if(lent_, [](const auto& memory) {
        return state_of_buffer(shared_block_of(memory).memory).frames_held <= 0;
    });
    return lent_.size();
}

void FrameReceiver::add(const message::NewBuffer& buffer) {
    // More than the queues of all of a stream's outputs hold.
    constexpr std::size_t most_buffers = 4096;
    if (!buffer.memory || buffers_.size() >= most_buffers)
        throw Error("a buffer is missing, or there are more than {}", most_buffers);
    auto memory =
        std::make_shared<SharedMemory>(std::move(*buffer.memory), SharedMemory::Access::read_and_write);
    std::ignore = memory->take_descriptor();
    if (memory->bytes().size() % sizeof(BufferState) != 0)
        throw Error("a buffer has an impossible size");
    buffers_[buffer.number] = std::move(memory);
}

Frame FrameReceiver::take(message::SharedFrame shared) {
    Frame frame{std::move(shared.format), shared.properties, std::move(shared.side_data)};
    frame.side_data.generation = generations_.resolve(frame.side_data.generation.numbers());
    if (auto& profile = frame.format.colour.icc_profile; profile)
        profile = icc_profile_ = icc_profile_ && *icc_profile_ == *profile ? icc_profile_ : profile;
    if (shared.buffer || frame.format != VideoFormat{})
        require_valid_format(frame.format);
    if (!shared.buffer)
        return frame;

    const auto found = buffers_.find(*shared.buffer);
    if (found == buffers_.end() || found->second->bytes().size() < packed_bytes(frame.format) +
                                                                       FramePool::tail_padding +
                                                                       sizeof(BufferState))
        throw Error("a frame does not fit its buffer");
    frame.planes = packed_planes(frame.format, found->second->bytes().data());
    frame.memory = std::make_shared<BorrowedBuffer>(found->second);
    std::erase_if(buffers_, [](const auto& entry) {
        const BufferState& state = state_of_buffer(*entry.second);
        return state.retired != 0 && state.frames_held <= 0;
    });
    return frame;
}

} // namespace pixelmill
