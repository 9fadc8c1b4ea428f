#pragma once

#include "jobs/job.hpp"
#include "jobs/job_record.hpp"

#include <atomic>
#include <filesystem>
#include <string>
#include <vector>

namespace pixelmill {

struct BatchItem {
    std::filesystem::path input;
    std::filesystem::path output;
    std::filesystem::path results;
    std::uintmax_t bytes = 0;
    std::string problem; ///< Why it cannot be filtered, if that is known already.

    /// `model`, for this file. Throws Error with the problem.
    [[nodiscard]] Job job(Job model) const;
};

/// The videos and pictures among `inputs`, which are files and folders, each with an output of its own under
/// `folder`. The list depends only on what is in the inputs, so shards agree on it. `extension`, such as
/// ".mkv", may be empty. Pictures keep their own if it is one for video. Each also gets a file in the folder
/// that `results` names. Throws UsageError.
std::vector<BatchItem> list_batch(const std::vector<std::string>& inputs, const std::filesystem::path& folder,
                                  const std::string& extension, const ResultsOptions& results = {});

/// Filters many files alike. A file that fails is logged, and the others go on.
///
/// Short files run side by side. Long ones wait until those are done, and then run one at a time, each with
/// the whole machine for its segments.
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
    [[nodiscard]] bool only_usage_errors() const { return !work_failed_; }

private:
    using Result = std::optional<RecordedRun::Result>; ///< Nothing for a failure.

    Result attempt(const BatchItem& item, int concurrent, Progress& progress, const std::stop_token& stop);
    /// `concurrent` files, including this one, share the machine.
    Result process(const BatchItem& item, int concurrent, const std::stop_token& stop);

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
