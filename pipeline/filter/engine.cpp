#include "filter/engine.hpp"

#include "compute/device.hpp"
#include "core/fingerprint.hpp"
#include "filter/filter.hpp"
#include "filter/parse/filter_file.hpp"

namespace pixelmill {
namespace {

std::string filter_key(const Filter& filter) {
    return fingerprint_of(filter.text() + '\0' + filter.file().source.code);
}

} // namespace

Engine::Engine(DeviceChoice choice, PictureLoader load_picture, std::vector<std::string> trial_command)
    : choice_(std::move(choice)), load_picture_(std::move(load_picture)),
      trial_command_(std::move(trial_command)),
      device_(explaining_opencl("opening the device", [&] { return std::make_unique<Device>(choice_); })) {}

Engine::~Engine() = default;

const std::string& Engine::device_name() const {
    return device_->info().name;
}

std::string Engine::identity() const {
    return device_->programs().identity() + (device_->prefers_images() ? "images\n" : "buffers\n");
}

bool Engine::on_cpu() const {
    return device_->is_cpu();
}

void Engine::build(const std::string& source) const {
    explaining_opencl("building a program", [&] { return device_->programs().build(source); });
}

void Engine::set_build_hooks(BuildHooks hooks) const {
    device_->programs().set_hooks(std::move(hooks));
}

void Engine::share_outputs(FramePool::Allocator allocator) const {
    device_->share_outputs(std::move(allocator));
}

void Engine::add_size_check(const Filter& filter, SizeCheck check) const {
    const std::scoped_lock lock(mutex_);
    size_checks_[filter_key(filter)] = std::move(check);
}

void Engine::check_size(const Filter& filter, Size size) const {
    std::unique_lock lock(mutex_);
    const auto found = size_checks_.empty() ? size_checks_.end() : size_checks_.find(filter_key(filter));
    if (found == size_checks_.end())
        return;
    const SizeCheck check = found->second;
    lock.unlock();
    check(filter, size);
}

void Engine::set_alpha_effect(const Filter& filter, AlphaEffect effect) const {
    const std::scoped_lock lock(mutex_);
    alpha_effects_[filter_key(filter)] = effect;
    alpha_effects_[fingerprint_of(filter.file().source.code)] = effect;
}

AlphaEffect Engine::alpha_effect(const Filter& filter) const {
    if (filter.file().built_in)
        return AlphaEffect::none;
    const std::scoped_lock lock(mutex_);
    auto found = alpha_effects_.find(filter_key(filter));
    if (found == alpha_effects_.end()) // Values that can do no harm are changed without a new trial.
        found = alpha_effects_.find(fingerprint_of(filter.file().source.code));
    return found == alpha_effects_.end() ? AlphaEffect::none : found->second;
}

std::optional<FramePool> Engine::make_frame_pool() const {
    return device_->works_in_host_memory() ? std::nullopt : std::optional(device_->pinned().make_pool());
}

} // namespace pixelmill
