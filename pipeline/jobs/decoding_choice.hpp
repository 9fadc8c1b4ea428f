// How several decoders share a long file.
#pragma once

#include "av/input/frame_index.hpp"
#include "jobs/run_job.hpp"

namespace pixelmill {

/// One stream keeps a small CPU device busy, in less memory than two.
bool wants_parallel_decoding(const EngineAccess& engine, const Job& job);

/// Whether some of them should be a graphics card's. The first call may start its driver.
bool wants_video_engine(const Job& job, const SourceInfo& source);

/// Whether all of them should then be, since software would add little.
bool video_engine_suffices(const SourceInfo& source);

/// The numbers of the frames that a limit of `fps` does not drop.
std::vector<std::size_t> admitted_frames(const FrameIndex& index, std::optional<double> fps);

} // namespace pixelmill
