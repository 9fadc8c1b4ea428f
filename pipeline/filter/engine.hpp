#pragma once

#include "compute/device_choice.hpp"
#include "core/frame_pool.hpp"

#include <map>
#include <mutex>

namespace pixelmill {

class Device;
class Filter;

/// What a filter does to the alpha of an opaque picture.
enum class AlphaEffect {
    none,
    changes, ///< Perhaps by accident, as `1.0f - pixel` does.
    keys,    ///< It makes some pixels transparent and leaves others opaque.
};

/// What all streams on one device share: the context, the built programs, and a way to read pictures.
/// Thread-safe. It must outlive its streams.
class Engine {
public:
    /// Opens the device. Throws Error, saying what to install, when there is none.
    /// `trial_command` starts a process that calls `answer_trial`. Without it, a trial throws Error.
    Engine(DeviceChoice choice, PictureLoader load_picture, std::vector<std::string> trial_command = {});
    ~Engine();

    [[nodiscard]] Device& device() const { return *device_; }
    [[nodiscard]] const std::string& device_name() const;
    /// Names the device, its driver and the storage: all that a kernel's behaviour depends on besides itself.
    [[nodiscard]] std::string identity() const;
    [[nodiscard]] const DeviceChoice& choice() const { return choice_; }
    [[nodiscard]] const std::vector<std::string>& trial_command() const { return trial_command_; }
    [[nodiscard]] Frame load_picture(const std::string& path) const { return load_picture_(path); }

    /// A pool of frames that can be uploaded without being copied on the host first. Nothing if that is true
    /// of every frame.
    [[nodiscard]] std::optional<FramePool> make_frame_pool() const;

    [[nodiscard]] bool on_cpu() const;
    /// Puts a program into the cache on disk. Throws Error.
    void build(const std::string& source) const;
    /// Call it before any plan is made.
    void set_build_hooks(BuildHooks hooks) const;
    /// Prepares the output frames for other processes and streams. If the device works in host memory,
    /// kernels write them into memory from `allocator`. Any other device keeps its copy of each for as long
    /// as the frame lives, so that a stream that reads it need not upload it. Call it before any stream runs.
    void share_outputs(FramePool::Allocator allocator) const;

    /// Throws SizeError unless a filter is safe to run on pictures of this size.
    using SizeCheck = std::function<void(const Filter&, Size)>;
    /// From now on, the planner calls `check` with the size of the filter's input whenever it meets this
    /// filter with these values.
    void add_size_check(const Filter& filter, SizeCheck check) const;
    /// Calls the filter's check, if it has one.
    void check_size(const Filter& filter, Size size) const;

    /// Notes what the filter's trial has shown, for the planner.
    void set_alpha_effect(const Filter& filter, AlphaEffect effect) const;
    [[nodiscard]] AlphaEffect alpha_effect(const Filter& filter) const;

private:
    DeviceChoice choice_;
    PictureLoader load_picture_;
    std::vector<std::string> trial_command_;
    std::unique_ptr<Device> device_;

    mutable std::mutex mutex_;
    mutable std::map<std::string, SizeCheck> size_checks_; ///< By a fingerprint of the code and the values.
    mutable std::map<std::string, AlphaEffect> alpha_effects_; ///< By that too, and by one of the code alone.
};

} // namespace pixelmill
