// A watched folder's file is filtered by a child process, so that no file or kernel can crash the daemon. The
// child is this program again, as `PROGRAM job`. It reads the job from its standard input and writes its
// answer to its standard output, both as JSON.
#pragma once

#include "jobs/job_record.hpp"

namespace pixelmill {

/// Has a child process run the job once, and returns its record; or nothing after `stop`. The job fails when
/// one frame has been on the device for `kernel_timeout`. `while_waiting` is called several times a second.
/// Throws Error.
std::optional<JobRecord> run_in_child(const Job& job, Time kernel_timeout, const std::stop_token& stop,
                                      const std::function<void()>& while_waiting);

/// The child's side. It ends the process.
[[noreturn]] void answer_job();

} // namespace pixelmill
