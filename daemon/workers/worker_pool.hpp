#pragma once

#include "daemon/workers/failure_policy.hpp"
#include "daemon/workers/generation_table.hpp"
#include "daemon/workers/task_thread.hpp"
#include "daemon/workers/worker_process.hpp"
#include "filter/check/trial.hpp"

namespace pixelmill {

class StreamRunner;

/// What decides which worker a chain runs in.
struct WorkerNeeds {
    std::string kernels;     ///< The files of its users' kernels. Empty if all filters are built in.
    std::string label;       ///< Names those kernels in messages.
    std::string fingerprint; ///< Of their code and values.
    std::vector<std::filesystem::path> files; ///< That its filters read.
};

/// Starts and ends the workers, says which stream runs in which, and decides what follows a failure. Its
/// thread also calls each stream's `StreamRunner::tick`. Thread-safe.
///
/// Streams share a worker if they use the same users' kernels, or none. A stream that uses none and reads
/// another stream runs in that stream's worker.
class WorkerPool {
public:
    static constexpr std::size_t max_workers = 64;

    struct Options {
        DeviceChoice device;
        std::optional<double>
            megabytes; ///< Each worker's memory limit. Without it, that follows its streams.
        std::vector<std::filesystem::path> secrets; ///< Files and folders that no worker or trial may read.
    };

    /// Starts the worker for built-in filters, and waits until it has opened the device. Throws Error.
    explicit WorkerPool(Options options);

    [[nodiscard]] const message::Ready& device() const { return device_; }
    [[nodiscard]] TrialDevice trial_device() const;
    [[nodiscard]] GenerationTable& generations() { return generations_; }
    /// All streams count their time from here.
    [[nodiscard]] Clock::time_point origin() const { return origin_; }
    /// How long ago the thread last made its round.
    [[nodiscard]] Time silence() const { return Clock::now() - ticked_at_.load(); }
    /// Streams move out of the workers that can read one of the new secrets.
    void set_limits(std::optional<double> megabytes, std::vector<std::filesystem::path> secrets);

    // For StreamRunner. The pool never calls it with a lock held.
    void add(const std::string& stream, std::weak_ptr<StreamRunner> runner);
    void remove(const std::string& stream);
    /// Lets go of an object on another thread, since destroying it may take long.
    void dispose_of(std::shared_ptr<void> object) {
        disposal_.post([object = std::move(object)] {});
    }
    void set_parent(const std::string& stream, std::optional<std::string> parent);
    void set_needs(const std::string& stream, WorkerNeeds needs);
    /// The worker that the stream would run in with these needs, or else with its own. That is `current`, if
    /// that will do. Throws Error if it would take more than `max_workers`.
    std::shared_ptr<WorkerProcess> worker_for(const std::string& stream, const WorkerProcess* current,
                                              const WorkerNeeds* needs = nullptr);
    /// Whether the stream should move out of this worker, although its own needs have not changed.
    [[nodiscard]] bool misplaced(const std::string& stream, const WorkerProcess& worker) const;

private:
    struct Group {
        std::string kernels;
        std::string part; ///< See FailurePolicy.
        bool operator==(const Group&) const = default;
    };

    struct Worker {
        std::shared_ptr<WorkerProcess> process;
        Group group;
        std::string label;
        ReadableFiles readable;
        bool superseded = false; ///< Its streams are to move to another worker.
        bool judged = false;     ///< It has failed, and its streams have been told.
        Clock::time_point used_at = Clock::now();
    };

    struct Member {
        std::weak_ptr<StreamRunner> runner;
        std::optional<std::string> parent;
        WorkerNeeds needs;
    };

    using Runners = std::map<std::string, std::shared_ptr<StreamRunner>>;

    void tick();
    void judge(const WorkerProcess& worker, const WorkerFailure& failure, const Runners& runners);
    void end_unused_workers();

    // Call these with `mutex_` locked.
    /// The stream whose needs choose the worker: this one, or one that it reads.
    [[nodiscard]] std::pair<std::string, const WorkerNeeds*> leader_of(std::string stream,
                                                                       const WorkerNeeds* needs) const;
    [[nodiscard]] Group group_of(const std::string& stream, const WorkerNeeds* needs) const;
    [[nodiscard]] const Worker* find(const WorkerProcess& process) const;
    Worker& start_worker(Group group, std::string label, const WorkerNeeds* coming = nullptr);

    const Clock::time_point origin_ = Clock::now();
    GenerationTable generations_;
    message::Ready device_;
    std::atomic<Clock::time_point> ticked_at_ = Clock::now();

    mutable std::mutex mutex_;
    Options options_;
    std::vector<Worker> workers_; ///< The newest comes last.
    std::map<std::string, Member> members_;
    FailurePolicy policy_;

    TaskThread disposal_;
    std::jthread thread_;
};

} // namespace pixelmill
