#include "jobs/seekable_input.hpp"

#include "core/time_text.hpp"
#include "jobs/decoding_choice.hpp"
#include "jobs/lead_in.hpp"
#include "jobs/scheduling.hpp"
#include "pictures/picture_info.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace pixelmill {

SeekableInput::SeekableInput(Engine& engine, const Job& job, const std::stop_token& stop)
    : engine_(engine), job_(job), files_(job), opened_(open_input(input_options(), stop)) {
    info_ = opened_->info();
    can_reopen_ = can_read_again(job, info_);
    frames_before_ = frames_before(job, info_, stop);
    may_index_ = can_reopen_ && files_.input() && !info_.picture;
}

InputOptions SeekableInput::input_options() const {
    InputOptions input = job_.input;
    input.pool = engine_.make_frame_pool();
    return input;
}

bool SeekableInput::indexed(const std::stop_token& stop) try {
    const std::scoped_lock lock(mutex_);
    if (!may_index_ || !admitted_.empty())
        return may_index_;
    files_.require_unchanged(JobFiles::Access::repeatedly);
    index_ = index_frames(job_.input, info_, stop);
    if (stop.stop_requested())
        throw Error("cannot read {}: interrupted", info_.name);
    admitted_ = admitted_frames(index_, job_.fps);
    return may_index_ = !admitted_.empty();
} catch (const NotCuttable& reason) {
    if (stop.stop_requested())
        throw Error("cannot read {}: interrupted", info_.name);
    spdlog::debug("{} is read from its start: {}", info_.name, reason.what());
    return may_index_ = false;
}

std::optional<std::size_t> SeekableInput::frame_count(const std::stop_token& stop) {
    if (info_.picture && !job_.fps && !job_.input.start && !job_.input.duration)
        return info_.picture->frames;
    return indexed(stop) ? std::optional(admitted_.size()) : std::nullopt;
}

std::optional<std::size_t> SeekableInput::frame_at(Time time, const std::stop_token& stop) {
    if (!indexed(stop))
        return std::nullopt;
    const auto later = std::ranges::upper_bound(admitted_, time + time_tolerance, {},
                                                [&](std::size_t i) { return index_.frames[i].time; });
    return std::max<std::ptrdiff_t>(later - admitted_.begin() - 1, 0);
}

bool SeekableInput::gains_from_parallel_decoding(Time time) const try {
    if (!may_index_ || info_.duration.value_or(Time{}) - time < segment_length ||
        !wants_parallel_decoding(job_))
        return false;
    // Frames that wait for their turn leave the processor's cache, which costs a few cores more than they
    // gain.
    constexpr int few_cores = 4;
    if (!job_.jobs && job_.cores <= few_cores && engine_.on_cpu())
        return false;
    files_.require_unchanged(JobFiles::Access::repeatedly);
    return true;
} catch (const Error&) {
    return false; // A file that has been moved or removed can still be read to its end where it is open.
}

SeekableInput::Reading SeekableInput::read_from(std::size_t frame, bool in_parallel,
                                                const std::stop_token& stop) {
    Reading reading{.options = {.name = info_.name,
                                .fps = job_.fps,
                                .first_index = frames_before_,
                                .lead_in = lead_in_of(job_, info_, frames_before_)}};
    const bool seeks = (frame > 0 || in_parallel) && indexed(stop);
    if (const std::scoped_lock lock(mutex_); auto opened = std::move(opened_))
        reading.source = seeks ? nullptr : std::move(opened);
    if (reading.source)
        return reading;

    files_.require_unchanged(JobFiles::Access::repeatedly);
    if (!seeks) {
        reading.source = open_input(input_options(), stop);
        return reading;
    }
    reading.first_frame = std::min(frame, admitted_.size() - 1);
    reading.source = decoders_from(admitted_[reading.first_frame], in_parallel);
    reading.options.first_index += static_cast<std::int64_t>(reading.first_frame);
    if (reading.first_frame > 0)
        reading.options.lead_in = {};
    reading.options.first_time = index_.frames.front().time;
    return reading;
}

std::shared_ptr<Source> SeekableInput::decoders_from(std::size_t frame, bool in_parallel) const {
    InputOptions input = input_options();
    std::vector<FrameRange> segments{{frame, index_.frames.size()}};
    if (!in_parallel)
        return std::make_shared<ParallelDecoder>(input, info_, index_, segments, ParallelDecoder::Options{});

    // Each decoder holds a whole segment, so they are short.
    segments = segments_of(index_, short_segment_length);
    const std::size_t usual_frames = index_.frames.size() / segments.size() * 5 / 4 + 1;
    std::erase_if(segments, [&](FrameRange segment) { return segment.end <= frame; });
    segments.front().first = frame;
    constexpr std::uint64_t most_bytes = std::uint64_t{4} << 30;
    const std::size_t most_frames =
        std::min(usable_memory_bytes() / 8, most_bytes) / packed_bytes(info_.first_format.value()) + 1;

    // Hardware and software decode to different pixel formats, and a filter that keeps earlier frames would
    // start again at each change. So it is one or the other. In software, more threads take less memory than
    // more decoders.
    const bool hardware = wants_video_engine(job_, info_) &&
                          (input.decoding == Decoding::hardware || video_engine_suffices(info_));
    const std::size_t useful = hardware ? job_.cores : std::max(job_.cores / 4, 2);
    const ThreadBudget budget({.cores = job_.cores,
                               .segments = static_cast<int>(segments.size()),
                               .jobs = job_.jobs,
                               .jobs_within_memory = static_cast<int>(
                                   std::clamp<std::size_t>(most_frames / usual_frames, 1, useful)),
                               .video_engine = hardware,
                               .ample_video_engine = hardware});
    input.decoding = hardware ? Decoding::hardware : Decoding::software;
    input.decoder_threads = hardware ? 0 : budget.decoder_threads;
    spdlog::debug("{} is read by {} decoders in {}", info_.name, budget.jobs,
                  hardware ? "hardware" : "software");
    return std::make_shared<ParallelDecoder>(
        input, info_, index_, std::move(segments),
        ParallelDecoder::Options{.decoders = budget.jobs,
                                 .frames_ahead =
                                     std::clamp<std::size_t>(most_frames / budget.jobs, 1, usual_frames)});
}

} // namespace pixelmill
