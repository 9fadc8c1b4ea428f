// Other layers include this header, so it only declares the types that hold OpenCL's handles.
#pragma once

#include "filter/plan/planner.hpp"
#include "filter/run/frame_future.hpp"
#include "filter/run/timings.hpp"

#include <deque>
#include <map>

namespace pixelmill {

class BufferSet;
class RetimingQueue;
class SlotRing;
class Surface;
struct DevicePlanes;
struct FrameContext;
struct Pass;
struct PictureRef;

/// Enqueues a plan's passes for each frame without waiting for them, and owns the surfaces that they work on.
/// For one thread, though another may wait for the pending frames. Its functions throw Error.
class PlanRunner {
public:
    /// What draining does with the frames of a plan that retimes, which may be seconds of video.
    enum class LookAhead { finish, discard };

    explicit PlanRunner(const Engine& engine);
    ~PlanRunner();

    /// Changes the plan. If the new one cannot go on with the frames that the old one kept, the old one is
    /// drained first, and those frames are returned.
    std::vector<FrameFuture> use(std::shared_ptr<const Plan> plan, LookAhead look_ahead = LookAhead::finish);
    /// Call it before each `submit`. It drains the frames that must not meet this one, because a filter
    /// starts or stops between them: see PlanTimeline::cut_between.
    std::vector<FrameFuture> cut_before(const Frame& frame);
    /// The frames must have the formats that the plan is for. `side_frames` has one for each side input.
    FrameFuture submit(const Frame& frame, std::vector<Frame> side_frames);
    /// The same, with the frames that the plan's side inputs give for this one's time.
    FrameFuture submit(const Frame& frame);
    /// Finishes all frames that are held back. Afterwards no filter sees any frame or state from before.
    std::vector<FrameFuture> drain(LookAhead look_ahead = LookAhead::finish);

private:
    struct Launch;

    /// The passes with a range of delays, and the frames that are passing them.
    struct Stage {
        std::size_t number = 0;
        int first_delay = 0;
        int last_delay = 0;
        std::int64_t steps = 0;
        std::int64_t frames = 0;             ///< How many have been taken in.
        std::deque<HeldFrame> held_back;     ///< Those that have not come out yet.
        std::shared_ptr<RetimingQueue> exit; ///< Null for the last stage.

        /// The frame that passes with this delay work on in this step. It may not exist.
        [[nodiscard]] std::int64_t frame_at(int delay) const { return steps - (delay - first_delay); }
        [[nodiscard]] bool has(int delay) const { return delay >= first_delay && delay <= last_delay; }
        [[nodiscard]] const HeldFrame& held(std::int64_t frame) const {
            return held_back[held_back.size() - (frames - frame)];
        }
    };

    void load(std::shared_ptr<const Plan> plan);
    /// Loads the timeline's plan for the stage's next step, if there is a timeline.
    void follow_timeline(Stage& stage, const HeldFrame* entering);
    void start_stages();
    std::vector<FrameFuture> finish_held_frames(LookAhead look_ahead);
    /// Takes a frame into a stage, or none while draining, and moves each frame that is held back there one
    /// step on. `input` has the pixels of a frame that enters the first stage.
    FrameFuture step(Stage& stage, std::optional<HeldFrame> entering, const Frame* input = nullptr);
    /// Takes the frame that has come out of a stage before the last, and makes the frames that are due.
    void pass_on(Stage& stage, FrameFuture& pending);
    /// The frame that a side input needs in this step, unless its surface holds that already.
    std::optional<Frame> due_side_frame(const Stage& stage, std::size_t input);
    void enqueue_step(Stage& stage, const Frame* input, FrameFuture& pending);
    void set_arguments(std::size_t pass, std::int64_t frame, const FrameContext& context,
                       const DevicePlanes* input, const std::vector<DevicePlanes>& outputs);
    void enqueue(std::size_t number, std::int64_t frame, FrameFuture& pending);
    void enqueue_reading_results(const Stage& stage, InFlightFrame& in_flight);
    [[nodiscard]] const Surface& surface(const Pass& pass, const PictureRef& picture,
                                         std::int64_t frame) const;

    Device& device_;
    std::unique_ptr<SlotRing> ring_;
    std::shared_ptr<const Plan> chosen_; ///< By `use`.
    std::shared_ptr<const Plan> plan_;   ///< The one that runs: the same, or one from its timeline.
    std::optional<Time> latest_time_;    ///< Of the frames that `cut_before` has seen.
    std::map<int, Time> times_; ///< What the timeline was last told for each delay, since the stages started.
    std::vector<Launch> launches_; ///< One for each pass.
    std::vector<Surface> surfaces_;
    std::unique_ptr<BufferSet> buffers_;
    std::vector<std::optional<Frame>> converted_; ///< For each side input, the frame that its surface holds.
    std::vector<Stage> stages_;
};

/// Filters some frames from start to end, for the request's only output.
std::vector<Frame> apply(const Engine& engine, const PlanRequest& request, const std::vector<Frame>& frames);

} // namespace pixelmill
