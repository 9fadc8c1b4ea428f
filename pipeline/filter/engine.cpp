#include "filter/engine.hpp"

#include "compute/device.hpp"

namespace pixelmill {

Engine::Engine(DeviceChoice choice, PictureLoader load_picture)
    : choice_(std::move(choice)), load_picture_(std::move(load_picture)),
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

void Engine::delegate_builds(std::function<void(const std::string&)> builder) const {
    device_->programs().delegate(std::move(builder));
}

std::optional<FramePool> Engine::make_frame_pool() const {
    return device_->works_in_host_memory() ? std::nullopt : std::optional(device_->pinned().make_pool());
}

} // namespace pixelmill
