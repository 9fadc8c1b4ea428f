// Batches and watched folders do a job only once. Each output gets a record, a small JSON file in the folder
// `.pixelmill` beside it, that says what it was made from. The record's name is a hash of the output's name
// and contents, and it is written before the output appears, so no crash can leave an output without one.
#pragma once

#include "core/error.hpp"
#include "core/json.hpp"
#include "jobs/run_job.hpp"

namespace pixelmill {

struct JobRecord {
    std::string fingerprint;
    bool finished = true; ///< False if the input broke off, and the output holds what could be read.
    std::int64_t input_modified = 0;
    /// `input_sample` covers the first `input_bytes` bytes, so that the input is recognised after it has
    /// grown.
    std::uintmax_t input_bytes = 0;
    std::string input_sample;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobRecord, fingerprint, finished, input_modified, input_bytes,
                                   input_sample)

/// The output exists, and is not this job's to replace. The caller adds how to allow that.
class OutputTaken : public Error {
public:
    using Error::Error;
};

struct RecordedRun {
    enum class Result { filtered, done_before, declined, stopped };

    Result result = Result::stopped;
    JobRecord record; ///< Empty for the output "null".
};

/// Runs the job unless its output's record says that it is done, or `accept` declines the opened input.
/// Makes the output's folder, and gives the output the input's modification time. Throws Error.
RecordedRun run_unless_done(const EngineAccess& engine, Job job, Progress& progress,
                            const std::stop_token& stop,
                            const std::function<bool(const SourceInfo&)>& accept = {});

} // namespace pixelmill
