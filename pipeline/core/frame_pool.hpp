#pragma once

#include "core/frame.hpp"

namespace pixelmill {

/// A piece of host memory that a pool reuses.
class Block : public FrameMemory {
public:
    [[nodiscard]] virtual std::uint8_t* data() = 0;
};

/// Makes packed frames, reusing the memory of those that nobody holds any more.
/// Thread-safe. Frames may outlive the pool. A pool serves one frame size at a time: it lets go of
/// its blocks when the size changes.
class FramePool {
public:
    /// Makes a block of at least this many bytes.
    using Allocator = std::function<std::unique_ptr<Block>(std::size_t bytes)>;

    /// Bytes after the last plane that SIMD code, such as swscale's and the encoders', may touch.
    static constexpr std::size_t tail_padding = 128;

    /// A pool of ordinary, page-aligned memory.
    FramePool();
    explicit FramePool(Allocator allocator);

    /// The frame's pixels are undefined.
    [[nodiscard]] Frame make(const VideoFormat& format);

private:
    struct FreeList;
    Allocator allocator_;
    std::shared_ptr<FreeList> free_list_;
};

} // namespace pixelmill
