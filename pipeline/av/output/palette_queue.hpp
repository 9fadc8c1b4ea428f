#pragma once

#include "av/libav.hpp"

#include <deque>
#include <future>

namespace pixelmill {

/// Reduces each frame to 256 colours of its own, dithered. It works on several frames at once, since that
/// takes far longer than encoding them.
class PaletteQueue {
public:
    /// 0 threads suit the machine.
    explicit PaletteQueue(int threads);

    /// Takes AV_PIX_FMT_RGB32. Returns the oldest frame once all threads have work, and else null. Throws
    /// Error.
    OwnedFrame push(OwnedFrame frame);
    /// The oldest frame, or null if none is left. Throws Error.
    OwnedFrame pop();

private:
    std::size_t threads_;
    std::deque<std::future<OwnedFrame>> pending_;
};

} // namespace pixelmill
