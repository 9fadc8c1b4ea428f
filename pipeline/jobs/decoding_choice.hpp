// How several decoders share a long file.
#pragma once

#include "av/input/frame_index.hpp"
#include "jobs/job.hpp"

namespace pixelmill {

/// Decoders that each take whole segments never wait for each other, as the threads of one decoder do.
bool wants_parallel_decoding(const Job& job);

/// Whether these segments would be shared evenly enough for that to pay.
bool outruns_frame_threads(const std::vector<FrameRange>& segments, int cores);

/// Whether some of them should be a graphics card's. The first call may start its driver.
bool wants_video_engine(const Job& job, const SourceInfo& source);

/// Whether all of them should then be, since software would add little.
bool video_engine_suffices(const SourceInfo& source);

/// The numbers of the frames that a limit of `fps` does not drop.
std::vector<std::size_t> admitted_frames(const FrameIndex& index, std::optional<double> fps);

} // namespace pixelmill
