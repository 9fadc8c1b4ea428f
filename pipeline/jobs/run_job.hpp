#pragma once

#include "jobs/job_files.hpp"
#include "jobs/progress.hpp"

#include <future>

namespace pixelmill {

class SegmentReader;

/// Waits for the engine, so that its driver can start while an input is opened. Thread-safe.
using EngineAccess = std::function<Engine&()>;

/// Opens a job's input in the way that suits its output. Throws as `open_input` does.
std::unique_ptr<Source> open_job_input(const Job& job, const std::stop_token& stop);

/// The readers of a finished job's segments, which must not be read again. Closing a hardware decoder takes
/// 50 ms, which a process that is about to end can save.
using OpenDecoders = std::vector<std::shared_ptr<SegmentReader>>;

/// Opens the job's file of results, which is kept only if the job's files have not changed. Throws Error.
std::unique_ptr<ResultsFile> open_results(const Job& job, const JobFiles& files, JobFiles::Access access,
                                          const SourceInfo& source);

/// Works in segments where that gives the same frames, and otherwise in one pass. `source` is `job.input`,
/// opened just after `files` was made. Throws Error, also for an input that breaks off, whose output is kept,
/// and for one that changes. For a live input, `stop` is the end, and the output is finished.
Stream::Outcome run_job(const EngineAccess& engine, Job job, const JobFiles& files,
                        std::shared_ptr<Source> source, Progress& progress, const std::stop_token& stop,
                        OpenDecoders* left_open = nullptr);

/// `info` with the frame rate that the job's chain and `fps` make of it, and a time base for those frames.
SourceInfo with_output_rate(SourceInfo info, const Job& job);

/// Opens a job's device in the background, since a driver takes as long to start as an input to open.
class JobEngine {
public:
    /// See Engine for `trial_command`.
    JobEngine(const Job& job, const std::vector<std::string>& trial_command);
    JobEngine(const JobEngine&) = delete;
    JobEngine& operator=(const JobEngine&) = delete;

    /// Lets the engine prepare for such frames while it waits for a kernel's trial. Call it before `access`.
    void expect(const std::optional<VideoFormat>& input) { expected_ = input; }
    /// Its first call also tries the users' kernels of the chain.
    [[nodiscard]] EngineAccess access() const;
    /// Empty if the engine was never needed.
    [[nodiscard]] const std::string& device_name() const { return device_name_; }

private:
    std::shared_future<std::unique_ptr<Engine>> engine_;
    std::string device_name_;
    std::optional<VideoFormat> expected_;
};

} // namespace pixelmill
