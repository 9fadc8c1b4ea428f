#pragma once

#include "compute/slot_ring.hpp"
#include "filter/plan/plan.hpp"

#include <deque>

namespace pixelmill {

/// Enqueues a plan's passes, and holds the pictures that they work on. For one thread. Throws cl::Error.
class Executor {
public:
    /// The commands of one step.
    struct Work {
        std::shared_ptr<const Plan> plan;
        std::unique_ptr<InFlightFrame> in_flight;
        /// To which each of the transit's kernel events belongs, if they are timed.
        std::vector<std::size_t> passes;
    };

    explicit Executor(Device& device) : device_(device), ring_(device) {}

    /// Whether `plan` can go on with the frames that the current one remembers or still holds.
    [[nodiscard]] bool can_continue_with(const Plan& plan) const;
    /// If it cannot, they are forgotten.
    void use(std::shared_ptr<const Plan> plan);

    /// The next frame is treated as the first: no filter sees a frame from before it.
    void forget_frames();

    /// Takes a frame in and moves the others along. After a step without one, only such steps may follow,
    /// until no frames are held; then `forget_frames` lets it start again.
    Work step(const Frame* input);
    [[nodiscard]] bool holds_frames() const { return !properties_.empty(); }

    [[nodiscard]] const Surface& surface(int track, std::int64_t frame) const;

private:
    struct Launch {
        cl::Kernel kernel;
        bool has_constants = false; ///< A kernel keeps its arguments from one launch to the next.
        std::map<cl_uint, std::pair<Bytes, cl::Buffer>> arrays; ///< The latest of each per-frame array.
    };
    struct Planes {
        DevicePlanes input;
        std::vector<DevicePlanes> outputs;
    };

    [[nodiscard]] const Surface& surface(const PictureRef& picture, std::int64_t frame) const;
    void set_arguments(const Pass& pass, Launch& launch, const Planes& planes, std::int64_t frame);
    void enqueue(std::size_t number, std::int64_t frame, Work& work);
    void set_per_frame(Launch& launch, cl_uint index, const PerFrame& value,
                       const FrameProperties& properties) const;

    Device& device_;
    SlotRing ring_;
    std::shared_ptr<const Plan> plan_;
    std::vector<Launch> launches_;
    std::vector<Surface> surfaces_;
    std::int64_t steps_ = 0;
    std::int64_t frames_ = 0;                ///< Taken in.
    std::deque<FrameProperties> properties_; ///< Of the latest of them, which have not come out yet.
};

} // namespace pixelmill
