#include "jobs/decoding_choice.hpp"

#include "stream/frame_dropping.hpp"

#include <algorithm>
#include <numeric>

namespace pixelmill {

bool wants_parallel_decoding(const Job& job) {
    return job.shard || job.jobs.value_or(job.cores) > 1;
}

bool outruns_frame_threads(const std::vector<FrameRange>& segments, int cores) {
    constexpr double speed_of_two_threads = 1.6; // Against one, in a decoder of H.264.
    std::vector<double> frames(cores);           // That each core would decode.
    for (const FrameRange segment : segments)
        *std::ranges::min_element(frames) += static_cast<double>(segment.size());
    return std::reduce(frames.begin(), frames.end()) >= speed_of_two_threads * std::ranges::max(frames);
}

bool wants_video_engine(const Job& job, const SourceInfo& source) {
    const bool worthwhile = job.input.decoding == Decoding::automatic && job.jobs != 1 &&
                            source.first_format->size.area() >= least_area_for_hardware &&
                            source.duration.value_or(Time::max()) >= shortest_cut_file(segment_length);
    return (worthwhile || job.input.decoding == Decoding::hardware) && has_video_engine();
}

bool video_engine_suffices(const SourceInfo& source) {
    // Sessions start one after another, so a short file is done sooner if software helps.
    return source.duration.value_or(Time::max()) >= 16 * segment_length && video_engine_outruns_software();
}

std::vector<std::size_t> admitted_frames(const FrameIndex& index, std::optional<double> fps) {
    std::optional<RateLimit> limit;
    if (fps)
        limit.emplace(*fps);
    std::vector<std::size_t> admitted;
    for (std::size_t i = 0; i < index.frames.size(); ++i)
        if (Frame frame{.properties = {index.frames[i].time, index.frames[i].duration}};
            !limit || limit->admits(frame))
            admitted.push_back(i);
    return admitted;
}

} // namespace pixelmill
