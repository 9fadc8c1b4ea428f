#pragma once

#include "compute/device_choice.hpp"
#include "compute/device_info.hpp"
#include "compute/guards.hpp"
#include "compute/pinned_memory.hpp"
#include "compute/program_cache.hpp"

#include <span>

namespace pixelmill {

/// One OpenCL device with its context and programs. Thread-safe, except for the guards.
class Device {
public:
    /// Throws Error, with advice, if there is no such device.
    explicit Device(const DeviceChoice& choice);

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
    [[nodiscard]] cl::CommandQueue make_queue() const;
    [[nodiscard]] const PinnedMemory& pinned() const { return pinned_; }

    /// Hold it while enqueueing a frame's commands. A GPU's driver takes its own lock for each call. With
    /// many streams, it is much faster if each enqueues a whole frame at a time than if they compete for that
    /// lock.
    [[nodiscard]] std::unique_lock<std::mutex> lock_for_enqueue() {
        return is_cpu() ? std::unique_lock<std::mutex>() : std::unique_lock(enqueue_mutex_);
    }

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
    ProgramCache programs_;
    std::optional<Guards> guards_;
    std::mutex enqueue_mutex_;
};

} // namespace pixelmill
