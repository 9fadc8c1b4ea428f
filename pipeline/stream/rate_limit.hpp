#pragma once

#include "core/frame.hpp"

#include <cmath>
#include <optional>

namespace pixelmill {

/// Thins frames out to a rate. Time is cut into slots, and the first frame whose middle falls in each is
/// kept.
class RateLimit {
public:
    /// The slots start at `origin`, or else at the first frame.
    explicit RateLimit(double fps, std::optional<Time> origin = {}) : fps_(fps), origin_(origin) {}

    /// A frame that is kept lasts at least a slot.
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

} // namespace pixelmill
