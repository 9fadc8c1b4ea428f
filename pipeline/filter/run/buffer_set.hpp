#pragma once

#include "compute/device.hpp"
#include "filter/plan/plan.hpp"

namespace pixelmill {

/// The device's memory for a plan's results and state. For one thread.
///
/// Results are zeroed, written and read back by commands of the in-order queue of
/// the kernels. So the host never waits for it, and the next frame cannot overtake.
class BufferSet {
public:
    explicit BufferSet(Device& device);

    /// Keeps the state that the new plan has in common with the old one.
    void use(std::shared_ptr<const Plan> plan);
    /// The state is zero again at the next step.
    void forget_state();

    [[nodiscard]] const cl::Buffer& operator[](const BufferRef& buffer) const {
        return buffers_[buffer.position].memory;
    }

    /// Zeroes the results, and the state that is new. Call it before each step's passes.
    void enqueue_zeroing(const cl::CommandQueue& queue, std::size_t stage);
    /// Host memory for all results of one frame, as a single row of bytes. It has no pixels if there are
    /// none.
    [[nodiscard]] Frame make_block();
    /// Copies the results of the passes with this delay to their frame's block. Returns the event of the last
    /// copy, if there is one.
    [[nodiscard]] std::optional<cl::Event> enqueue_reading(const cl::CommandQueue& queue, int delay,
                                                           const Frame& block) const;

private:
    struct Buffer { // NOLINT(bugprone-exception-escape): the moves of OpenCL's handles may throw.
        cl::Buffer memory;
        bool needs_zeroing = true;
    };

    Device& device_;
    FramePool blocks_;
    std::shared_ptr<const Plan> plan_;
    std::vector<Buffer> buffers_; ///< One for each of the plan's. Null where it owns no memory.
};

/// One result in a block that has been read back.
Numbers numbers_in(const PlannedBuffer& result, const Frame& block);

/// A frame's results. It has a block for each stage.
Results results_in(const Plan& plan, const std::vector<Frame>& blocks);

} // namespace pixelmill
