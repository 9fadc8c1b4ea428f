#pragma once

#include "filter/plan/plan.hpp"
#include "filter/run/runner.hpp"

namespace pixelmill {

/// Holds the frames that have left one stage of a plan, until a filter's host function has decided which
/// frames of the next stage to make of them. For one thread.
class RetimingQueue {
public:
    explicit RetimingQueue(PlannedRetiming planned);

    /// Takes the stage's next frame. `ready` follows the copying of `measurements` to its last result block.
    /// Returns the frames that can be made now. It may wait for the device, but never for this frame.
    std::vector<HeldFrame> push(HeldFrame frame, const PlannedBuffer* measurements, cl::Event ready);
    /// At the end of the video: returns all frames that are left.
    std::vector<HeldFrame> finish();

private:
    struct Waiting { // NOLINT(bugprone-exception-escape): the moves of OpenCL's handles may throw.
        HeldFrame frame;
        std::optional<PlannedBuffer> measurements;
        cl::Event ready;
    };

    /// How many frames the window has from the first of `waiting_` on.
    [[nodiscard]] int measured() const { return static_cast<int>(window_.size()) - earlier_; }
    void measure_next();
    void decide_next(std::vector<HeldFrame>& made);
    std::shared_ptr<const std::string> take_captions();

    PlannedRetiming planned_;
    std::deque<Waiting> waiting_; ///< The frames that have not been decided on.
    std::deque<MeasuredFrame> window_;
    int earlier_ = 0;          ///< How many frames of the window have been decided on.
    std::int64_t decided_ = 0; ///< How many frames have been, in all.
    std::optional<std::int64_t> next_index_;
    // Of input frames, for the next frame that is made.
    std::string captions_;
    bool after_break_ = false;
};

} // namespace pixelmill
