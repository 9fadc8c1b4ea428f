#pragma once

#include "core/waiting.hpp"

namespace pixelmill {

enum class Pace {
    exact,     ///< Files: as the timestamps say.
    segments,  ///< HLS: a little faster, in case the sender's clock is.
    catch_up,  ///< Cameras: bursts are spread out, and the delay that this causes soon drains.
    immediate, ///< Another stream or a polled picture, which has been paced.
};

/// Says when each frame of a source may leave.
class Pacer {
public:
    explicit Pacer(Pace pace) : pace_(pace) {}

    /// For a frame that lies `step` after the one before it.
    Clock::time_point due(Time step, Clock::time_point now) {
        if (pace_ == Pace::immediate)
            return now;
        const double speed = pace_ == Pace::catch_up ? 1.25 : pace_ == Pace::segments ? 1.005 : 1;
        // What a frame is late by is made up for, but only so much that no burst follows.
        const Time slack = pace_ == Pace::catch_up ? Time{} : step / 2;
        last_ = std::max(last_ + std::chrono::round<Time>(step / speed), now - slack);
        return last_;
    }

    /// Whether `step` is a leap of a live source's clock, rather than time that has passed.
    [[nodiscard]] bool leaps(Time step, Clock::time_point now) const {
        const bool trusted = pace_ != Pace::catch_up && pace_ != Pace::segments;
        return !trusted && last_ + step > now + std::chrono::seconds(5);
    }

private:
    Pace pace_;
    Clock::time_point last_;
};

} // namespace pixelmill
