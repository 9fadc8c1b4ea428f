#pragma once

#include "core/frame.hpp"

#include <optional>

namespace pixelmill {

/// The first frames of a live stream, or of a new format, wait for their programs to be built, which can take
/// seconds. A recording that began with them would be named late, and would freeze until the frames that
/// came after the build. This picks them out.
class WarmUp {
public:
    /// Takes each frame as it comes back from the device. `input` is the format that it was decoded in, and
    /// `newest` is the index of the latest frame that has been decoded. That one is never stale, since it may
    /// be the last.
    bool is_stale(const FrameProperties& properties, const VideoFormat& input, std::int64_t newest) {
        if (input != input_) {
            input_ = input;
            stale_before_ = std::chrono::system_clock::now() - ordinary_delay;
        }
        if (properties.index < newest && properties.decoded_at < stale_before_)
            return true;
        stale_before_.reset(); // So that nothing is stale if the clock is set back.
        return false;
    }

private:
    static constexpr Time ordinary_delay = std::chrono::milliseconds(250);

    std::optional<VideoFormat> input_;
    std::optional<std::chrono::system_clock::time_point> stale_before_;
};

} // namespace pixelmill
