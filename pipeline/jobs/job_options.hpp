#pragma once

#include "jobs/job.hpp"

namespace pixelmill {

/// Sets one of `run`'s options from the text that a user gives for it. Names are those of the job's JSON, and
/// an entry of a table is named as in `input_options.rate`. Throws UsageError, which does not repeat the
/// name.
void set_job_option(Job& job, const std::string& name, const std::string& text);

} // namespace pixelmill
