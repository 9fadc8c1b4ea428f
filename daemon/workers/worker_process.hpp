#pragma once

#include "core/queue.hpp"
#include "daemon/workers/channel.hpp"

#include <atomic>
#include <thread>

namespace pixelmill {

struct WorkerFailure {
    enum class Kind {
        fault,  ///< It crashed, outgrew its memory or hung in a decoder. Any of its streams may be the cause.
        device, ///< Its device hung or was lost. Only a user's kernel can be the cause.
        independent, ///< It was killed from outside, or could not start.
    };

    Kind kind = Kind::fault;
    message::Failure cause; ///< It completes "the worker ...", unless the device could not be opened.
};

/// In the supervisor: one worker. A thread starts the process, watches it, and kills it if it is silent for
/// too long or outgrows its memory. Another sends the commands, so that no caller waits. Thread-safe.
class WorkerProcess {
public:
    /// Returns before the process has started.
    explicit WorkerProcess(message::Setup setup);
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;
    /// Kills the process, and waits for it.
    ~WorkerProcess();

    void send(message::Command command) { commands_.push(std::move(command)); }
    /// Ends the process. `cause` completes "the worker ...". Never waits.
    void kill(const std::string& cause);
    void set_memory_limit(std::size_t bytes) { memory_limit_ = bytes; }

    /// Waits until it has opened its device. Returns nothing if it ends first, and after `stop`.
    std::optional<message::Ready> wait_until_ready(const std::stop_token& stop = {}) const;
    /// Nothing while it runs.
    [[nodiscard]] std::optional<WorkerFailure> failure() const;
    /// 0 until the process has started.
    [[nodiscard]] int id() const { return id_; }
    [[nodiscard]] Time age() const { return Clock::now() - started_at_; }

private:
    WorkerProcess(message::Setup setup, std::pair<Channel, PassedFile> channel);

    WorkerFailure run(PassedFile other_end);
    /// Returns when the channel ends. Gives the failure, unless only the exit status can tell.
    std::optional<WorkerFailure> watch();
    void send_commands();

    const Clock::time_point started_at_ = Clock::now();
    Channel channel_;
    Queue<message::ToWorker> commands_{QueuePolicy{}}; ///< A worker that takes none is soon killed.
    std::atomic<int> id_ = 0;
    std::atomic<std::size_t> memory_limit_ = SIZE_MAX;

    mutable std::mutex mutex_;
    mutable std::condition_variable_any changed_;
    std::optional<message::Ready> ready_;
    std::optional<std::string> killed_for_;
    std::optional<WorkerFailure> failure_;

    std::jthread sender_;
    std::jthread watcher_;
};

} // namespace pixelmill
