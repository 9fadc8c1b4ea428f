#include "av/input/input_description.hpp"

#include "av/input/subtitle_file.hpp"

extern "C" {
#include <libavutil/parseutils.h>
#include <libavutil/timecode.h>
}

#include <algorithm>
#include <cmath>
#include <span>

namespace pixelmill {
namespace {

/// QuickTime keeps the timecode and the chapters in tracks, which muxers make anew from the metadata.
bool is_made_from_metadata(const AVStream& stream) {
    return stream.codecpar->codec_type == AVMEDIA_TYPE_DATA &&
           (stream.codecpar->codec_tag == MKTAG('t', 'm', 'c', 'd') || stream.discard == AVDISCARD_ALL);
}

void advance_timecode(Tags& metadata, Time by, AVRational frame_rate) {
    for (const char* key : {"timecode", "TIMECODE"}) {
        const auto entry = metadata.find(key);
        AVTimecode timecode{};
        if (entry == metadata.end() ||
            av_timecode_init_from_string(&timecode, frame_rate, entry->second.c_str(), nullptr) < 0)
            continue;
        std::array<char, AV_TIMECODE_STR_SIZE> text{};
        entry->second = av_timecode_make_string(&timecode, text.data(),
                                                static_cast<int>(to_ticks(by, av_inv_q(frame_rate))));
    }
}

std::vector<Chapter> chapters_within(const AVFormatContext& context, const Excerpt& excerpt) {
    std::vector<Chapter> chapters;
    for (const AVChapter* chapter : std::span(context.chapters, context.nb_chapters)) {
        const Time start = to_time(chapter->start, chapter->time_base) - excerpt.origin;
        const Time end = std::max(start, to_time(chapter->end, chapter->time_base) - excerpt.origin);
        const Time limit = excerpt.duration.value_or(Time::max());
        if ((end > Time{} || start == Time{}) && start < limit)
            chapters.push_back({std::max(start, Time{}), std::min(end, limit), to_tags(chapter->metadata)});
    }
    return chapters;
}

/// What a file says of when it was recorded, or else when it was last written. Nothing for other inputs.
std::optional<std::chrono::system_clock::time_point> date_of(const InputAddress& address,
                                                             const Demuxer& demuxer) {
    const AVDictionaryEntry* tag = av_dict_get(demuxer.context().metadata, "creation_time", nullptr, 0);
    if (std::int64_t microseconds = 0; tag && !demuxer.live() &&
                                       av_parse_time(&microseconds, tag->value, 0) >= 0 && microseconds > 0 &&
                                       microseconds < two_centuries.count() / 1000)
        return std::chrono::system_clock::time_point(std::chrono::microseconds(microseconds));
    std::error_code absent;
    const auto written = last_write_time(address.file, absent);
    if (absent || address.kind != InputAddress::Kind::file)
        return std::nullopt;
    return std::chrono::file_clock::to_sys(written);
}

/// The time of the input's first frame, on its own clock, even if the excerpt starts later.
Time first_frame_of(const Demuxer& demuxer, const Excerpt& excerpt) {
    if (!excerpt.cut_at_start)
        return excerpt.first_frame;
    if (demuxer.context().iformat->flags & AVFMT_NOTIMESTAMPS)
        return excerpt.beginning;
    return stated_time(demuxer.video().start_time, demuxer.video().time_base).value_or(excerpt.beginning);
}

ContainerInfo describe_container(const Demuxer& demuxer, const Excerpt& excerpt) {
    const AVFormatContext& context = demuxer.context();
    ContainerInfo container_info{
        .video = track_of(demuxer.video()),
        .chapters = chapters_within(context, excerpt),
        .metadata = to_tags(context.metadata),
        .cut_at_start = excerpt.cut_at_start,
        .cut_at_end = excerpt.duration,
        .beginning = excerpt.beginning,
        .origin = excerpt.origin,
        .video_end = excerpt.video_end,
        .first_frame = on_frame_clock(excerpt.first_frame, excerpt.origin, frame_clock(demuxer))};
    for (const AVStream* stream : std::span(context.streams, context.nb_streams))
        if (stream != &demuxer.video() && !is_made_from_metadata(*stream))
            container_info.others.push_back(track_of(*stream));
    if (excerpt.cut_at_start)
        for (Tags* metadata : {&container_info.metadata, &container_info.video.metadata})
            advance_timecode(*metadata, excerpt.origin - excerpt.beginning, demuxer.frame_rate());
    return container_info;
}

} // namespace

std::optional<Time> stated_time(std::int64_t ticks, AVRational base) {
    if (ticks == AV_NOPTS_VALUE ||
        std::abs(static_cast<double>(ticks) * av_q2d(base)) > to_seconds(two_centuries))
        return std::nullopt;
    return to_time(ticks, base);
}

std::unique_ptr<Demuxer> open_demuxer(const InputAddress& address, Interrupt& interrupt,
                                      std::optional<Time> start) {
    auto demuxer = std::make_unique<Demuxer>(address, interrupt);
    if (start > Demuxer::least_seek && demuxer->seekable() && !demuxer->seek(beginning_of(*demuxer) + *start))
        demuxer = std::make_unique<Demuxer>(address, interrupt);
    return demuxer;
}

Time frame_length(const Demuxer& demuxer, std::int64_t ticks) {
    const Time stated = stated_time(ticks, demuxer.video().time_base).value_or(Time{});
    return stated > std::chrono::milliseconds(1) ? stated : to_time(1, av_inv_q(demuxer.frame_rate()));
}

Time beginning_of(const Demuxer& demuxer) {
    const AVStream& video = demuxer.video();
    if (demuxer.context().start_time == AV_NOPTS_VALUE ||
        demuxer.context().iformat->flags & AVFMT_NOTIMESTAMPS)
        return {};
    const Time first = to_time(demuxer.context().start_time, microsecond);
    // Audio just before 0 is its encoder's priming, and no reason to delay the video.
    if (first < Time{} && first > -std::chrono::milliseconds(200) && video.start_time >= 0)
        return {};
    const AVRational clock = frame_clock(demuxer);
    return to_time(to_ticks(first, clock), clock);
}

AVRational frame_clock(const Demuxer& demuxer) {
    const AVRational own = demuxer.video().time_base;
    return av_cmp_q(own, {1, 240'000}) >= 0 && !demuxer.timed_by_arrival() ? own : AVRational{1, 120'000};
}

SourceInfo describe_input(const InputAddress& address, const Demuxer& demuxer, const Excerpt& excerpt) {
    std::optional<Time> duration = address.duration;
    if (demuxer.context().duration > 0 && !demuxer.live())
        duration = to_time(demuxer.context().duration, microsecond);
    if (duration)
        duration = std::max(Time{}, *duration - (excerpt.origin - excerpt.beginning));
    if (excerpt.duration)
        duration = std::min(duration.value_or(Time::max()), *excerpt.duration);

    auto container_info = std::make_shared<ContainerInfo>(describe_container(demuxer, excerpt));
    container_info->file = address.file;
    const auto date = date_of(address, demuxer);
    const Time input_start =
        on_frame_clock(first_frame_of(demuxer, excerpt), excerpt.origin, frame_clock(demuxer));
    // Without a start, time 0 is the beginning, or the first frame if that is earlier.
    const Time skipped =
        std::max(on_frame_clock(excerpt.origin, excerpt.beginning, frame_clock(demuxer)), -input_start);
    return {.name = address.name,
            .frame_rate = to_rational(demuxer.frame_rate()),
            .time_base = to_rational(frame_clock(demuxer)),
            .duration = duration,
            .live = demuxer.live(),
            .snapshot = address.kind == InputAddress::Kind::url && demuxer.read_in_one_packet(),
            .container_info = container_info,
            .load_subtitles = subtitle_loader_for(*container_info),
            .input_start = input_start,
            .skipped = excerpt.cut_at_start ? skipped : Time{},
            .recorded_at = date ? std::optional(*date + (excerpt.origin - excerpt.beginning)) : date};
}

} // namespace pixelmill
