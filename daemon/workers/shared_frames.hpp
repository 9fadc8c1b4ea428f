// Frames cross between processes in buffers of shared memory, which both sides map once and then reuse. A
// counter at the end of each buffer says how many frames the receiver still holds in it, so giving a buffer
// back takes no message.
#pragma once

#include "core/frame_pool.hpp"
#include "core/shared_memory.hpp"
#include "daemon/workers/generation_table.hpp"
#include "daemon/workers/messages.hpp"

namespace pixelmill {

/// An allocator for a FramePool whose frames a FrameSender sends without a copy.
std::unique_ptr<Block> make_shared_block(std::size_t bytes);

/// Throws Error unless frames can have this format.
void require_valid_format(const VideoFormat& format);

/// The sending side of one channel. For one thread at a time.
class FrameSender {
public:
    /// Sends the message on the channel, and returns whether it has.
    using Announce = std::function<bool(const message::NewBuffer&)>;

    explicit FrameSender(Announce announce) : announce_(std::move(announce)) {}

    /// Lends the frame's buffer, or a copy, to the receiver. Returns nothing if a new buffer could not be
    /// announced. Throws Error.
    std::optional<message::SharedFrame> share(const Frame& frame);
    /// For a frame that is not sent. Until a buffer has been announced, it keeps a descriptor open.
    void announce_buffer_of(const Frame& frame);
    /// Call it if the result of the latest `share` could not be sent.
    void take_back_latest();
    /// How many frames the receiver holds, or has yet to take.
    [[nodiscard]] std::size_t lent();

private:
    Frame copy_of(const Frame& frame);

    const Announce announce_;
    const std::uint64_t number_ = unique_number();
    std::vector<std::pair<std::size_t, FramePool>> pools_; ///< For copies, by their size in bytes.
    std::vector<std::shared_ptr<FrameMemory>> lent_;
};

/// The receiving side of one channel. It trusts nothing that the sender says. For one thread.
class FrameReceiver {
public:
    explicit FrameReceiver(GenerationTable& generations) : generations_(generations) {}

    /// Throws Error.
    void add(const message::NewBuffer& buffer);
    /// Call it once for each frame that comes. Its buffer goes back when the last copy of the result is gone.
    /// Throws Error.
    Frame take(message::SharedFrame shared);

private:
    GenerationTable& generations_;
    std::map<std::uint64_t, std::shared_ptr<SharedMemory>> buffers_;
    /// The latest. Formats are equal only if they point to the same profile.
    std::shared_ptr<const std::string> icc_profile_;
};

} // namespace pixelmill
