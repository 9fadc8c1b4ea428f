#pragma once

#include "core/frame.hpp"

#include <vector>

namespace pixelmill {

class InFlightFrame;
struct Plan;

/// What the host keeps of a frame while it passes through a plan.
struct HeldFrame {
    FrameProperties properties;
    SideData side_data;
    std::vector<Frame> result_blocks; ///< One for each stage so far. See BufferSet::make_block.
    std::vector<Frame> side_frames;   ///< One for each side input of the chosen plan.
    std::vector<std::int64_t>
        numbers; ///< In each stage so far, its own or that of the frame that it was made of.

    // After the first stage, from its RetimedFrame.
    std::vector<std::int64_t> sources; ///< The numbers of its pictures among the frames of the stage before.
    std::vector<double> decision;
};

/// Work that is on the device. Destroying it waits for that work.
class FrameFuture {
public:
    FrameFuture(FrameFuture&& other) noexcept;
    FrameFuture& operator=(FrameFuture&& other) noexcept;
    ~FrameFuture();

    /// Waits, and returns the frames that come out: none while a filter holds them back, and several if it
    /// raises the rate. Each is there once for each output of the plan's request, in a row. Throws Error.
    std::vector<Frame> wait();

private:
    friend class PlanRunner;
    friend class DeviceClock;
    FrameFuture(std::shared_ptr<const Plan> plan, std::unique_ptr<InFlightFrame> in_flight);

    std::shared_ptr<const Plan> plan_;
    std::unique_ptr<InFlightFrame> in_flight_;
    std::optional<HeldFrame> leaving_; ///< The frame that comes out, if one does.
    std::optional<Frame> handed_on_;   ///< The input, if it is the output too.
    std::vector<std::size_t>
        timed_passes_; ///< The pass of each kernel event. Empty unless the frame is timed.
    std::vector<FrameFuture> later_steps_; ///< Those of the next stage that this step has led to.
};

} // namespace pixelmill
