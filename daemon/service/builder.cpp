#include "daemon/service/builder.hpp"

#include "core/descriptor.hpp"
#include "core/files.hpp"
#include "core/process.hpp"
#include "media/input.hpp"

#include <fmt/core.h>

#include <sys/mman.h>

#include <mutex>

namespace pixelmill {
namespace {

/// If it fails, the engine compiles the source itself, and so learns why.
void build_in_child(const std::string& device, const std::string& source) {
    static std::mutex one_at_a_time; // A compiler takes a core and hundreds of megabytes.
    const std::scoped_lock lock(one_at_a_time);
    const Descriptor file(memfd_create("source", MFD_CLOEXEC));
    if (write(file.get(), source.data(), source.size()) == std::ssize(source))
        Process({"/proc/self/exe", "build", device, fmt::format("/proc/{}/fd/{}", getpid(), file.get())})
            .wait(std::chrono::minutes(2));
}

} // namespace

std::unique_ptr<Engine> open_live_engine(const DeviceChoice& choice) {
    auto engine = std::make_unique<Engine>(choice, load_picture);
    if (engine->on_cpu())
        engine->delegate_builds(
            [device = choice.device](const std::string& source) { build_in_child(device, source); });
    return engine;
}

void build_program(const std::string& device, const std::filesystem::path& source) {
    Engine({.device = device}, load_picture).build(read_file(source, 1 << 30));
}

} // namespace pixelmill
