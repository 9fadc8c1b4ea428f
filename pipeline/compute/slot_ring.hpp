// Copies frames to the device and back. Uploads, kernels and downloads each have an in-order queue, and
// successive frames take successive slots, so frame N+1 goes up and N-1 comes down while N's kernels run.
// Events order the three queues; the host waits only for a finished frame.
//
// Small frames are copied in less time than those events take, so all their commands share one queue. So do
// those of a stream on a crowded device, where the other streams' frames provide the overlap.
// A device that works in host memory needs neither copies nor slots: its kernels get the frames themselves.
#pragma once

#include "compute/device.hpp"
#include "core/frame_pool.hpp"

#include <optional>
#include <utility>

namespace pixelmill {

/// A frame as kernels see it. Unused planes repeat the first.
struct DevicePlanes { // NOLINT(bugprone-exception-escape): the moves of OpenCL's handles may throw.
    std::array<cl::Buffer, 4> buffers;
    cl_uint4 offsets{};
    cl_int4 strides{};
};

/// One frame's commands on the device, and the host memory that they use.
class InFlightFrame {
public:
    InFlightFrame() = default;
    InFlightFrame(const InFlightFrame&) = delete;
    InFlightFrame& operator=(const InFlightFrame&) = delete;
    /// Waits, since the device may still be using the frames.
    ~InFlightFrame();

    /// Blocks until `outputs` hold their pixels. Throws cl::Error if a command failed.
    void wait();

    /// How many frames the times of these commands stand for. 0 if they are not timed.
    int timed_frames = 0;
    /// Whether to sleep while waiting. NVIDIA's driver spins, and holds up other streams' calls meanwhile.
    bool polled = false;
    std::vector<std::optional<Frame>> inputs;
    std::vector<Frame> outputs;
    std::vector<Frame> result_blocks; ///< Host memory that commands among `kernels` copy results to.
    std::vector<cl::Event> uploads;
    std::vector<cl::Event> kernels;
    std::vector<cl::Event> downloads;

private:
    bool finished_ = false;
};

/// For one thread. For each frame, call `begin` and `upload`, enqueue kernels on `queue()`, and call `end`.
class SlotRing {
public:
    /// Enough for each queue to have a frame of its own.
    static constexpr std::size_t slot_count = 3;

    explicit SlotRing(Device& device);

    /// Takes the next slot, and copies each input to pinned memory if the device needs that. Kernels that are
    /// enqueued from now on wait until the slot is free. Each input keeps its position from one frame to the
    /// next, and is nothing when it has no new frame.
    std::unique_ptr<InFlightFrame> begin(std::vector<std::optional<Frame>> inputs);
    /// Returns where kernels read each input. Kernels that are enqueued from now on wait for the uploads.
    std::vector<DevicePlanes> upload(InFlightFrame& in_flight);
    /// Adds a frame to `in_flight.outputs`, and returns where kernels write it.
    DevicePlanes add_output(InFlightFrame& in_flight, const VideoFormat& format);
    /// Downloads the outputs after the frame's last kernel, and starts all three queues.
    void end(InFlightFrame& in_flight);

    [[nodiscard]] const cl::CommandQueue& queue() const { return kernel_queue_; }
    /// The events that the next command on `queue()` must wait for. Calling it empties the list.
    std::vector<cl::Event> take_prerequisites() { return std::exchange(prerequisites_, {}); }

private:
    struct SlotBuffer { // NOLINT(bugprone-exception-escape): as above.
        cl::Buffer buffer;
        std::size_t bytes = 0;
    };
    struct Slot {
        std::vector<SlotBuffer> inputs;
        std::vector<SlotBuffer> outputs;
        std::vector<cl::Event> inputs_free;
        std::vector<cl::Event> outputs_free;
    };

    /// The queues for transfers take milliseconds to create, and small frames never need them.
    const cl::CommandQueue& created_on_demand(cl::CommandQueue& queue) const;
    /// Decides whether the next frame is timed, and picks `kernel_queue_` to suit.
    void choose_timing(InFlightFrame& in_flight);
    const cl::Buffer& resized(SlotBuffer& slot_buffer, std::size_t bytes);
    [[nodiscard]] DevicePlanes wrap_input(const Frame& frame) const;

    Device& device_;
    std::shared_ptr<void> counted_;
    bool crowded_ = false; ///< As the device was when the current frame began.
    bool timed_;           ///< Whether `kernel_queue_` times its commands.
    int untimed_frames_ = 0;
    cl::CommandQueue kernel_queue_;
    cl::CommandQueue other_kernel_queue_; ///< It times its commands if `kernel_queue_` does not.
    cl::CommandQueue upload_queue_;
    cl::CommandQueue download_queue_;
    std::vector<FramePool> staging_; ///< One for each input.
    std::vector<FramePool> output_pools_;
    std::array<Slot, slot_count> slots_;
    std::size_t current_ = 0;
    std::vector<cl::Event> prerequisites_;
    std::vector<cl::Buffer> targets_; ///< The buffers that kernels write the current outputs to.
};

} // namespace pixelmill
