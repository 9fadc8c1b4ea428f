#pragma once

#include "filter/plan/planner.hpp"
#include "stream/frame_dropping.hpp"

#include <algorithm>
#include <span>

namespace pixelmill {

/// Looks after the frames that come out of a stream whose chain may change the rate.
///
/// Such a chain makes its own times and numbers, and starts again after a break or a change. This keeps both
/// rising. It also applies the stream's limit on the rate, since those filters need all of their input.
class OutputOrder {
public:
    explicit OutputOrder(std::optional<double> fps) {
        if (fps)
            rate_limit_.emplace(*fps);
    }

    /// Takes one frame, as each output gets it. Returns whether to deliver it.
    bool admits(std::span<Frame> copies, const PlanFacts& plan) {
        Frame& frame = copies.front();
        const bool changes_rate = plan.rate_factor != Rational{1, 1};
        has_changed_rate_ = has_changed_rate_ || changes_rate;
        if (has_changed_rate_ && latest_) {
            if (frame.properties.time <= latest_->time)
                return false;
            index_offset_ = std::max(index_offset_, latest_->index + 1 - frame.properties.index);
        }
        if (changes_rate && rate_limit_ && !rate_limit_->admits(frame)) {
            --index_offset_;
            return false;
        }
        frame.properties.index += index_offset_;
        latest_ = frame.properties;
        for (Frame& copy : copies.subspan(1)) {
            copy.properties = frame.properties;
            copy.side_data.captions = frame.side_data.captions;
        }
        return true;
    }

private:
    std::optional<RateLimit> rate_limit_;
    bool has_changed_rate_ = false;
    std::optional<FrameProperties> latest_;
    std::int64_t index_offset_ = 0;
};

} // namespace pixelmill
