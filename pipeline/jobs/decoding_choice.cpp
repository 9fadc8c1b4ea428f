#include "jobs/decoding_choice.hpp"

#include "stream/frame_dropping.hpp"

namespace pixelmill {

bool wants_parallel_decoding(const EngineAccess& engine, const Job& job) {
    constexpr int few_cores = 4;
    if (job.shard || job.jobs)
        return job.shard || *job.jobs > 1;
    return job.cores > few_cores || !engine().on_cpu();
}

bool wants_video_engine(const Job& job, const SourceInfo& source) {
    const bool worthwhile = job.input.decoding == Decoding::automatic && job.jobs != 1 &&
                            source.first_format->size.area() >= least_area_for_hardware;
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
