#pragma once

#include "av/libav.hpp"
#include "core/frame_pool.hpp"

namespace pixelmill {

/// Puts a decoder's frames into a pool's memory, so that they reach the device with no copy on the host.
class DecoderMemory {
public:
    explicit DecoderMemory(FramePool pool);

    /// Gives a frame, whose format and size are set, the padded planes that `decoder` wants. Thread-safe.
    /// Returns false for a format that the device cannot read.
    bool provide(AVFrame& frame, AVCodecContext& decoder);
    /// Call it for a decoded frame whose planes came from `provide`.
    static void mark(AVFrame& frame);
    /// A marked copy of a frame from a hardware decoder. Null if that fails.
    OwnedFrame download(const AVFrame& frame);

    /// The pool's block behind a marked frame. Null for other frames.
    static std::shared_ptr<FrameMemory> behind(const AVFrame& frame);

private:
    FramePool decoded_;
    FramePool downloaded_;
};

} // namespace pixelmill
