#pragma once

#include "jobs/batch_list.hpp"
#include "jobs/job_record.hpp"

#include <atomic>

namespace pixelmill {

/// Filters many files alike. A file that fails is logged, and the others go on.
///
/// Short files run side by side. Long ones wait until those are done, and then take turns, each with all the
/// jobs for its segments.
class FileBatch {
public:
    struct Counts {
        std::size_t filtered = 0;
        std::size_t skipped = 0; ///< They had been finished with the same settings.
        std::size_t failed = 0;
    };

    /// `model` has the settings. Its shard chooses among the files. If its output is "null", so are theirs.
    FileBatch(EngineAccess engine, Job model, std::vector<BatchItem> items);

    /// Throws only for what every file would fail on, such as a missing device.
    Stream::Outcome run(const std::stop_token& stop);

    // From any thread.
    [[nodiscard]] Totals totals() const;
    [[nodiscard]] Counts counts() const;
    [[nodiscard]] bool all_failures_are_of_usage() const { return !work_failed_; }

private:
    using Result = std::optional<RecordedRun::Result>; ///< Nothing for a failure.

    Result attempt(const BatchItem& item, int neighbours, Progress& progress, const std::stop_token& stop);
    /// `neighbours` files, this one among them, share the machine.
    Result process(const BatchItem& item, int neighbours, const std::stop_token& stop);

    const EngineAccess engine_;
    const Job model_;
    std::vector<BatchItem> items_;
    double all_bytes_ = 0;

    mutable std::mutex mutex_;
    std::map<const BatchItem*, Progress> running_;
    Totals ended_;
    double ended_bytes_ = 0;
    Counts counts_;
    std::atomic<bool> work_failed_ = false;
};

} // namespace pixelmill
