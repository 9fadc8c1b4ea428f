// Under `--start`, filters get what they would get in a run over the whole input: the same numbers for the
// frames, and the frames before the first one.
#pragma once

#include "jobs/job.hpp"
#include "stream/stream.hpp"

namespace pixelmill {

/// Whether the job's input gives the same frames when it is opened again, at any time.
bool can_read_again(const Job& job, const SourceInfo& source);

/// How many frames a run over the whole input would filter before the one at `time` in `source`. They are
/// counted if a filter or the results need the number, and the input allows it. Otherwise it follows from the
/// frame rate.
std::int64_t frames_before(const Job& job, const SourceInfo& source, const std::stop_token& stop,
                           Time time = {});

/// Empty if the job starts at the beginning, or its input cannot be read again. The job must outlive it.
LeadIn lead_in_of(const Job& job, const SourceInfo& source, std::int64_t first_index);

} // namespace pixelmill
