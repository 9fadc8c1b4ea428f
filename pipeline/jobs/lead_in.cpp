#include "jobs/lead_in.hpp"

#include "av/input/frame_index.hpp"
#include "core/time_text.hpp"
#include "filter/dependencies.hpp"
#include "filter/retiming.hpp"
#include "jobs/run_job.hpp"
#include "stream/frame_dropping.hpp"
#include "stream/side_file.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

namespace pixelmill {
namespace {

/// A filter with state depends on all earlier frames, but reading them all would make `--start` useless.
constexpr Time lead_in_for_state = std::chrono::seconds(5);

/// The job's `fps`, unless that applies only after a filter that changes the rate.
std::optional<double> fps_before_chain(const Job& job, const SourceInfo& source) {
    const FieldOrder order = source.first_format.value_or(VideoFormat()).field_order;
    return rate_factor_of(job.chain, order) == Rational{1, 1} ? job.fps : std::nullopt;
}

double filtered_rate(const Job& job, const SourceInfo& source) {
    const double rate = source.frame_rate.value();
    return std::min(fps_before_chain(job, source).value_or(rate), rate);
}

/// Throws NotCuttable.
std::int64_t count_frames(Job job, Time duration, const std::stop_token& stop) {
    job.input.start = job.input.latest_start = std::nullopt;
    job.input.duration = duration;
    const SourceInfo source = open_job_input(job, stop)->info();
    const FrameIndex frame_index = index_frames(job.input, source, stop);
    std::optional<RateLimit> limit;
    if (const auto fps = fps_before_chain(job, source))
        limit.emplace(*fps);
    return std::ranges::count_if(frame_index.frames, [&](const IndexedFrame& indexed) {
        Frame frame{.properties = {indexed.time, indexed.duration}};
        return !limit || limit->admits(frame);
    });
}

/// Reads the frames of the `length` before the first one of `source`, and puts them on its clock.
void read_earlier_frames(Job job, const SourceInfo& source, std::int64_t first_index, Time length,
                         const std::stop_token& stop, const std::function<bool(Frame)>& take) {
    job.input.start = std::max(source.skipped - length, Time{});
    job.input.duration.reset();
    const std::unique_ptr<Source> earlier = open_job_input(job, stop);
    const double rate = filtered_rate(job, source);
    std::optional<RateLimit> limit;
    if (const auto fps = fps_before_chain(job, source))
        limit.emplace(*fps, Time{});
    while (auto frame = next_frame_of(*earlier, stop)) {
        FrameProperties& properties = frame->properties;
        properties.time += earlier->info().skipped - source.skipped;
        if (properties.time > -time_tolerance)
            return;
        const std::int64_t back =
            std::max<std::int64_t>(std::llround(-to_seconds(properties.time) * rate), 1);
        properties.index = std::max<std::int64_t>(first_index - back, 0);
        if ((!limit || limit->admits(*frame)) && !take(std::move(*frame)))
            return;
    }
}

} // namespace

bool can_read_again(const Job& job, const SourceInfo& source) {
    const std::string& location = job.input.location;
    std::error_code absent;
    return !source.live && source.first_format && location != "-" && !location.starts_with("pipe:") &&
           !std::filesystem::is_other(location, absent);
}

std::int64_t frames_before(const Job& job, const SourceInfo& source, const std::stop_token& stop, Time time) {
    const Time since_first = time - source.input_start.value_or(time);
    if (source.live || since_first < time_tolerance)
        return 0;
    try {
        if ((counts_frames(job.chain) || job.results.wanted()) && FileState::of(job.input.location) &&
            !source.picture)
            return count_frames(job, time + source.skipped, stop);
    } catch (const NotCuttable&) { // Its packets do not tell.
    }
    return std::llround(to_seconds(since_first) * filtered_rate(job, source));
}

LeadIn lead_in_of(const Job& job, const SourceInfo& source, std::int64_t first_index) {
    if (source.input_start.value_or(Time{}) >= Time{} || !can_read_again(job, source))
        return {};
    return [&job, source, first_index](const PlanFacts& plan, const std::stop_token& stop,
                                       const std::function<bool(Frame)>& take) {
        const Time usual = from_seconds((plan.earlier_frames + 1) / filtered_rate(job, source));
        if (plan.recursions > 0)
            return read_earlier_frames(job, source, first_index, std::max(usual, lead_in_for_state), stop,
                                       take);

        // Where the rate varies, the frames may lie further back.
        std::deque<Frame> latest;
        for (Time length = usual; std::ssize(latest) < plan.earlier_frames && !stop.stop_requested();
             length *= 4) {
            latest.clear();
            read_earlier_frames(job, source, first_index, length, stop, [&](Frame frame) {
                latest.push_back(std::move(frame));
                if (std::ssize(latest) > plan.earlier_frames)
                    latest.pop_front();
                return true;
            });
            if (length >= source.skipped)
                break;
        }
        for (Frame& frame : latest)
            if (!take(std::move(frame)))
                return;
    };
}

} // namespace pixelmill
