#include "python/native/process_state.hpp"

#include "av/input/input.hpp"
#include "core/error.hpp"
#include "core/own_folder.hpp"
#include "core/queue.hpp"

#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <unistd.h>

#include <atomic>
#include <map>
#include <mutex>

namespace pixelmill::python {
namespace {

/// The process that first asked for an engine, or 0.
std::atomic<pid_t> owner = 0;

Queue<LogMessage>& log_queue() {
    static auto& queue = *new Queue<LogMessage>({.items = 1000, .when_full = WhenFull::drop_oldest});
    return queue;
}

class QueueingSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
    void sink_it_(const spdlog::details::log_msg& message) override {
        log_queue().push({message.level, {message.payload.begin(), message.payload.end()}});
    }
    void flush_() override {}
};

} // namespace

bool is_unusable_fork() {
    return owner != 0 && owner != getpid();
}

void require_usable_process() {
    if (is_unusable_fork())
        throw Error(
            "this process was forked after its parent had used pixelmill, and OpenCL does not survive a "
            "fork. Start processes with multiprocessing's 'spawn' or 'forkserver', or use pixelmill only "
            "after the fork");
}

Engine& engine_for(DeviceChoice choice) {
    require_usable_process();
    owner = getpid();
    static std::mutex mutex;
    static auto& engines = *new std::map<std::pair<std::string, StorageChoice>, Engine>();
    choice.timed = false;
    const std::vector<std::string> trial_command{own_folder() / "pixelmill", "trial"};
    const std::scoped_lock lock(mutex);
    const auto [entry, is_new] =
        engines.try_emplace({choice.device, choice.storage}, choice, load_picture, trial_command);
    if (is_new)
        spdlog::info("filtering on {}", entry->second.device_name());
    return entry->second;
}

void collect_log() {
    spdlog::set_default_logger(
        std::make_shared<spdlog::logger>("pixelmill", std::make_shared<QueueingSink>()));
}

std::optional<LogMessage> next_log_message() {
    return log_queue().try_pop();
}

} // namespace pixelmill::python
