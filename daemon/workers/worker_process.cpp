#include "daemon/workers/worker_process.hpp"

#include "core/error.hpp"
#include "core/process.hpp"
#include "daemon/supervisor/this_process.hpp"
#include "daemon/workers/hang_detector.hpp"

#include <csignal>
#include <cstring>
#include <fstream>

namespace pixelmill {
namespace {

/// The first context on a GPU can take many seconds.
constexpr Time worker_start_limit = std::chrono::minutes(1);

std::size_t resident_bytes_of(int process) {
    std::size_t mapped = 0;
    std::size_t resident = 0;
    std::ifstream(fmt::format("/proc/{}/statm", process)) >> mapped >> resident;
    return resident * getpagesize();
}

WorkerFailure failure_shown_by(const Process::Exit& exit) {
    if (exit.signal == SIGKILL || exit.signal == SIGTERM)
        return {WorkerFailure::Kind::independent, {fmt::format("was killed (signal {})", exit.signal)}};
    if (exit.signal != 0)
        return {.cause = {fmt::format("crashed ({})", sigdescr_np(exit.signal))}};
    return {.cause = {fmt::format("ended with status {}", exit.status)}};
}

} // namespace

WorkerProcess::WorkerProcess(message::Setup setup) : WorkerProcess(std::move(setup), Channel::open()) {}

WorkerProcess::WorkerProcess(message::Setup setup, std::pair<Channel, PassedFile> channel)
    : channel_(std::move(channel.first)) {
    commands_.push(std::move(setup));
    sender_ = std::jthread([this] { send_commands(); });
    watcher_ = std::jthread([this, other_end = std::move(channel.second)]() mutable {
        WorkerFailure failure = run(std::move(other_end));
        channel_.shut_down();
        commands_.cancel();
        const std::scoped_lock lock(mutex_);
        if (!ready_)
            failure.kind = WorkerFailure::Kind::independent;
        failure_ = std::move(failure);
        changed_.notify_all();
    });
}

WorkerProcess::~WorkerProcess() {
    kill("was stopped");
}

void WorkerProcess::kill(const std::string& cause) {
    const std::scoped_lock lock(mutex_);
    killed_for_ = killed_for_.value_or(cause);
    channel_.shut_down();
}

void WorkerProcess::send_commands() try {
    while (const auto next = commands_.pop())
        channel_.send(*next);
} catch (const std::exception& error) {
    kill(fmt::format("could not be reached: {}", error.what()));
}

WorkerFailure WorkerProcess::run(PassedFile other_end) try {
    Process process({this_program, "worker"}, *other_end);
    other_end.reset();
    id_ = process.id();
    std::optional<WorkerFailure> failure = watch();
    if (const std::scoped_lock lock(mutex_); !failure && killed_for_)
        failure = {.cause = {*killed_for_}};
    if (failure)
        return *failure;
    const auto exit = process.wait(hang_limit);
    return exit ? failure_shown_by(*exit) : WorkerFailure{.cause = {"closed its connection"}};
} catch (const std::exception& error) {
    return {.cause = {fmt::format("failed: {}", error.what())}};
}

std::optional<WorkerFailure> WorkerProcess::watch() {
    Time limit = worker_start_limit;
    // Counted in steps, so that the time for which this process was suspended does not count.
    for (Time silence{}; silence < limit;) {
        if (!channel_.wait_for(heartbeat_interval)) {
            silence += heartbeat_interval;
            continue;
        }
        silence = {};
        const auto next = channel_.receive<message::FromWorker>();
        if (!next)
            return std::nullopt;
        if (const auto* fatal = std::get_if<message::Fatal>(&*next))
            return {
                {fatal->of_device ? WorkerFailure::Kind::device : WorkerFailure::Kind::fault, fatal->cause}};
        if (const auto* ready = std::get_if<message::Ready>(&*next)) {
            const std::scoped_lock lock(mutex_);
            ready_ = *ready;
            limit = hang_limit;
            changed_.notify_all();
        } else if (const std::size_t most = memory_limit_; resident_bytes_of(id_) > most) {
            return {{.cause = {fmt::format("outgrew its memory limit of {} MB", most / 1'000'000)}}};
        }
    }
    return {{.cause = {"hung, and no longer answered"}}};
}

std::optional<message::Ready> WorkerProcess::wait_until_ready(const std::stop_token& stop) const {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [&] { return ready_ || failure_; });
    return ready_;
}

std::optional<WorkerFailure> WorkerProcess::failure() const {
    const std::scoped_lock lock(mutex_);
    return failure_;
}

} // namespace pixelmill
