#pragma once

#include "jobs/job_files.hpp"
#include "jobs/progress.hpp"

namespace pixelmill {

/// Waits for the engine, so that its driver can start while an input is opened. Thread-safe.
using EngineAccess = std::function<Engine&()>;

/// Opens a job's input in the way that suits its output. Throws as `open_input` does.
std::unique_ptr<Source> open_job_input(const Job& job, const std::stop_token& stop);

/// Works in segments where that gives the same frames, and otherwise in one pass. `source` is `job.input`,
/// opened just after `files` was made. Throws Error, also for an input that breaks off, whose output is kept,
/// and for one that changes. For a live input, `stop` is the end, and the output is finished.
Stream::Outcome run_job(const EngineAccess& engine, Job job, const JobFiles& files,
                        std::shared_ptr<Source> source, Progress& progress, const std::stop_token& stop);

/// What the output is told of the input, once frames have been dropped to `fps`.
SourceInfo thinned(SourceInfo info, std::optional<double> fps);

} // namespace pixelmill
