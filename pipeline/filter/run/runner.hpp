// Other layers include this header, so it only declares the types that hold OpenCL's handles.
#pragma once

#include "filter/plan/planner.hpp"
#include "filter/run/timings.hpp"

#include <deque>

namespace pixelmill {

class BufferSet;
class InFlightFrame;
class SlotRing;
class Surface;
struct DevicePlanes;
struct FrameContext;
struct PictureRef;

/// What the host keeps of a frame while it passes through a plan.
struct HeldFrame {
    FrameProperties properties;
    SideData side_data;
    Frame result_block;             ///< See BufferSet::make_block.
    std::vector<Frame> side_frames; ///< One for each side input of the plan.
};

/// Work that is on the device. Destroying it waits for that work.
class FrameFuture {
public:
    FrameFuture(FrameFuture&& other) noexcept;
    FrameFuture& operator=(FrameFuture&& other) noexcept;
    ~FrameFuture();

    /// Waits, and returns a frame for each output of the plan's request; or none, while a filter is
    /// holding the frame back until it has seen the next. Throws Error.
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
};

/// Enqueues a plan's passes for each frame without waiting for them, and owns the surfaces that they work on.
/// For one thread, though another may wait for the pending frames. Its functions throw Error.
class PlanRunner {
public:
    explicit PlanRunner(const Engine& engine);
    ~PlanRunner();

    /// Changes the plan. If the new one cannot go on with the frames that the old one kept, the old one is
    /// drained first, and those frames are returned.
    std::vector<FrameFuture> use(std::shared_ptr<const Plan> plan);
    /// The frames must have the formats that the plan is for. `side_frames` has one for each side input.
    FrameFuture submit(const Frame& frame, std::vector<Frame> side_frames);
    /// The same, with the frames that the plan's side inputs give for this one's time.
    FrameFuture submit(const Frame& frame);
    /// Finishes all frames that are held back. Afterwards no filter sees any frame or state from before.
    std::vector<FrameFuture> drain();

private:
    struct Launch;

    std::vector<FrameFuture> finish_held_frames();
    /// Takes in a frame, or none while draining, and moves each frame that is held back one step on.
    FrameFuture step(const Frame* input, std::vector<Frame> side_frames = {});
    /// The frame that a side input needs in this step, unless its surface holds that already.
    std::optional<Frame> due_side_frame(std::size_t input);
    void enqueue_step(const Frame* input, FrameFuture& pending);
    void set_arguments(std::size_t pass, std::int64_t frame, const FrameContext& context,
                       const DevicePlanes* input, const std::vector<DevicePlanes>& outputs);
    void enqueue(std::size_t number, std::int64_t frame, FrameFuture& pending);
    void enqueue_reading_results(InFlightFrame& in_flight);
    [[nodiscard]] const HeldFrame& held(std::int64_t frame) const;
    [[nodiscard]] const Surface& surface(const PictureRef& picture, std::int64_t frame) const;

    Device& device_;
    std::unique_ptr<SlotRing> ring_;
    std::shared_ptr<const Plan> plan_;
    std::vector<Launch> launches_; ///< One for each pass.
    std::vector<Surface> surfaces_;
    std::unique_ptr<BufferSet> buffers_;
    std::vector<std::optional<Frame>> converted_; ///< For each side input, the frame that its surface holds.
    std::int64_t steps_ = 0;
    std::int64_t frames_ = 0;         ///< How many have been taken in.
    std::deque<HeldFrame> held_back_; ///< Those that have not come out yet.
};

/// Filters some frames from start to end, for the request's only output.
std::vector<Frame> apply(const Engine& engine, const PlanRequest& request, const std::vector<Frame>& frames);

} // namespace pixelmill
