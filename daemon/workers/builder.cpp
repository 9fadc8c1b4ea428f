#include "daemon/workers/builder.hpp"

#include "av/input/input.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/machine.hpp"
#include "core/process.hpp"
#include "daemon/supervisor/this_process.hpp"

#include <algorithm>
#include <semaphore>

namespace pixelmill {
namespace {

void build_in_child(const std::string& device, const std::string& source) {
    // A compiler takes a core and hundreds of megabytes. But one stream's build must not hold up another's.
    static std::counting_semaphore<> compilers(std::clamp(usable_cores() / 2, 2, 4));
    compilers.acquire();
    const std::shared_ptr<void> turn(nullptr, [](void*) { compilers.release(); });
    Process child({this_program, "build", device, "/dev/stdin"}, {}, source);
    const auto exit = child.wait(std::chrono::minutes(2));
    if (!exit || exit->status != 0)
        throw Error("the compiler has crashed or hung: {}", child.errors());
    if (!child.output().empty())
        throw UsageError("{}", child.output());
}

} // namespace

std::unique_ptr<Engine> open_live_engine(const DeviceChoice& choice) {
    auto engine = std::make_unique<Engine>(choice, load_picture, own_trial_command());
    if (engine->on_cpu())
        engine->set_build_hooks({.build_elsewhere = std::bind_front(build_in_child, choice.device)});
    return engine;
}

void build_program(const std::string& device, const std::filesystem::path& source) {
    const Engine engine({.device = device}, load_picture);
    try {
        engine.build(read_file(source, 1 << 30));
    } catch (const UsageError& error) {
        fmt::print("{}\n", error.what());
    }
}

} // namespace pixelmill
