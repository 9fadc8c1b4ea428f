// The two reasons, besides overload, for which a stream leaves out frames.
#pragma once

#include "core/frame.hpp"

#include <cmath>
#include <optional>

namespace pixelmill {

/// Drops frames to keep to a rate. Time is cut into slots of 1/fps, and the first frame whose middle falls in
/// a slot is kept.
class RateLimit {
public:
    /// The slots start at `origin`, or else at the first frame.
    explicit RateLimit(double fps, std::optional<Time> origin = {}) : fps_(fps), origin_(origin) {}

    /// Whether to keep the frame. A kept frame is lengthened to at least one slot.
    bool admits(Frame& frame) {
        FrameProperties& properties = frame.properties;
        origin_ = origin_.value_or(properties.time);
        const double slot =
            std::floor(to_seconds(properties.time - *origin_ + properties.duration / 2) * fps_ + 1e-6);
        if (slot == last_slot_)
            return false;
        last_slot_ = slot;
        // Without the bytes of the dropped frames, the captions would be garbled.
        if (properties.duration < from_seconds(0.99 / fps_))
            frame.side_data.captions.reset();
        properties.duration = std::max(properties.duration, from_seconds(1 / fps_));
        return true;
    }

private:
    double fps_;
    std::optional<Time> origin_;
    std::optional<double> last_slot_;
};

/// Finds the frames to drop at the start of a live stream, or of a new format. The first frames wait for
/// their programs to be built, which can take seconds. A recording that began with them would get a late time
/// in its name, and would show a frozen picture for the length of the build.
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
