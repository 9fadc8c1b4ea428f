#pragma once

#include "compute/device_choice.hpp"
#include "compute/device_info.hpp"
#include "compute/guards.hpp"
#include "compute/pinned_memory.hpp"
#include "compute/program_cache.hpp"
#include "core/queue.hpp"

#include <atomic>
#include <future>
#include <span>
#include <thread>

namespace pixelmill {

/// One OpenCL device with its context and programs. Thread-safe, except for the guards.
class Device {
public:
    /// Throws Error, with advice, if there is no such device.
    explicit Device(const DeviceChoice& choice);
    ~Device() { enqueue_tasks_.close(); }

    [[nodiscard]] const DeviceInfo& info() const { return info_; }
    /// Whether it gets the code for a CPU.
    [[nodiscard]] bool is_cpu() const { return info_.type == DeviceInfo::Type::cpu && !info_.emulates_gpu(); }
    /// Whether pictures are stored in OpenCL images, rather than in buffers that emulate them.
    [[nodiscard]] bool prefers_images() const { return prefers_images_; }
    /// Whether kernels read and write host frames directly. Forcing images on a CPU turns this off too, so
    /// that a CPU can test the whole path of a GPU.
    [[nodiscard]] bool works_in_host_memory() const { return is_cpu() && !prefers_images_; }

    [[nodiscard]] const cl::Context& context() const { return context_; }
    [[nodiscard]] ProgramCache& programs() { return programs_; }
    [[nodiscard]] bool timed() const { return timed_; }
    /// A new in-order queue.
    [[nodiscard]] cl::CommandQueue make_queue(bool timed) const;
    [[nodiscard]] const PinnedMemory& pinned() const { return pinned_; }
    /// A pool for the frames that leave a plan.
    [[nodiscard]] FramePool make_output_pool() const {
        if (!works_in_host_memory())
            return pinned_.make_pool();
        return output_allocator_ ? FramePool(output_allocator_) : FramePool();
    }
    /// See Engine::share_outputs.
    void share_outputs(FramePool::Allocator allocator) { output_allocator_ = std::move(allocator); }
    [[nodiscard]] bool shares_outputs() const { return output_allocator_ != nullptr; }

    /// Counts a stream as using the device while the result lives.
    [[nodiscard]] std::shared_ptr<void> count_stream() {
        ++streams_;
        return {nullptr, [this](void*) { --streams_; }};
    }
    /// Whether so many streams use a GPU that they keep it busy between them. What then limits them is the
    /// time spent in the driver, which serves one call at a time.
    [[nodiscard]] bool crowded() const {
        constexpr int least_streams = 4;
        return streams_ >= least_streams && !works_in_host_memory();
    }

    /// Calls `commands`, which enqueues one frame's commands, and returns when it has. While the device is
    /// crowded, one thread makes these calls for all streams in turn. That takes the driver far less time
    /// than the same calls from many threads.
    void enqueue(const std::function<void()>& commands);

    /// A buffer that starts with `contents`. At least `margin_bytes` of zeros lie before and after it.
    cl::Buffer make_buffer(std::size_t bytes, std::span<const std::uint8_t> contents = {},
                           std::size_t margin_bytes = 0);

    /// From now on, `make_buffer` surrounds buffers with guard areas. For trials, on one thread.
    const Guards& guard_buffers(std::uint8_t fill) { return guards_.emplace(setup_queue_, fill); }
    void stop_guarding() { guards_.reset(); }

private:
    cl::Device device_;
    DeviceInfo info_;
    bool prefers_images_;
    bool timed_;
    cl::Context context_;
    cl::CommandQueue setup_queue_; ///< For blocking calls that set memory up.
    PinnedMemory pinned_;
    FramePool::Allocator output_allocator_;
    ProgramCache programs_;
    std::optional<Guards> guards_;
    std::atomic<int> streams_ = 0;
    Queue<std::packaged_task<void()>> enqueue_tasks_{QueuePolicy{}}; ///< At most one for each stream.
    std::once_flag enqueuer_started_;
    std::jthread enqueuer_;
};

} // namespace pixelmill
