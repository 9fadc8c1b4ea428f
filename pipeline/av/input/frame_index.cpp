#include "av/input/frame_index.hpp"

#include "av/input/input_description.hpp"
#include "av/input/timeline.hpp"
#include "av/libav_log.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

/// A keyframe may come this much before a segment's end, since timestamps are rounded.
constexpr Time cut_rounding = std::chrono::milliseconds(10);

/// The times of packets in the order in which they are stored, as long as they need no repair.
class PacketLog {
public:
    explicit PacketLog(const ContainerInfo& source, AVRational clock) : source_(source), clock_(clock) {}

    /// Returns false once no more frames can belong to the excerpt.
    bool add(const AVPacket& packet, Time duration) {
        const std::optional<Time> stated = stated_time(packet.pts, packet.time_base);
        if (!stated)
            throw NotCuttable("not all of its frames have timestamps");
        if (packet.flags & AV_PKT_FLAG_CORRUPT)
            throw NotCuttable("it is damaged");

        const Time time = on_frame_clock(*stated, source_.origin, clock_);
        const bool past_end = source_.video_end && *stated >= *source_.video_end;
        if (packet.flags & AV_PKT_FLAG_KEY) {
            if (time <= latest_)
                throw NotCuttable("its clock jumps back");
            frame_index_.keyframes.push_back(time);
            keyframes_past_end_ += past_end;
        }
        latest_ = std::max(latest_, time);
        if (time >= source_.first_frame && !past_end && !(packet.flags & AV_PKT_FLAG_DISCARD))
            frame_index_.frames.push_back({time, duration});
        return keyframes_past_end_ < 2; // An open GOP's first frames are stored after its keyframe.
    }

    FrameIndex finish(bool may_jump) {
        std::ranges::sort(frame_index_.frames, {}, &IndexedFrame::time);
        const auto needs_repair = [&](Time one, Time next) {
            return one == next || (may_jump && next - one > Timeline::least_jump);
        };
        if (std::ranges::adjacent_find(frame_index_.frames, needs_repair, &IndexedFrame::time) !=
            frame_index_.frames.end())
            throw NotCuttable("its timestamps repeat or leap");
        return std::move(frame_index_);
    }

private:
    const ContainerInfo& source_;
    const AVRational clock_;
    FrameIndex frame_index_;
    Time latest_ = Time::min();
    int keyframes_past_end_ = 0;
};

} // namespace

FrameIndex index_frames(const InputOptions& options, const SourceInfo& source, const std::stop_token& stop) {
    const LibavErrors quiet;
    Interrupt interrupt(stop);
    const auto demuxer = open_demuxer(input_address(options), interrupt, options.start);
    if (!demuxer->seekable() || !is_self_contained(*demuxer->context().iformat))
        throw NotCuttable("its format has no way to seek");

    demuxer->skip_side_tracks();
    PacketLog log(*source.container_info, to_libav(source.time_base));
    while (const OwnedPacket packet = demuxer->read())
        if (packet->stream_index == demuxer->video().index && packet->size > 0 &&
            !log.add(*packet, frame_length(*demuxer, packet->duration)))
            break;
    if (demuxer->failure())
        throw NotCuttable("it breaks off");
    return log.finish(demuxer->may_jump());
}

std::vector<FrameRange> segments_of(const FrameIndex& frame_index, Time length) {
    const std::vector<IndexedFrame>& frames = frame_index.frames;
    if (frames.empty())
        return {};
    std::vector<FrameRange> segments{{0, frames.size()}};
    for (const Time keyframe : frame_index.keyframes) {
        if (keyframe < frames[segments.back().first].time + length - cut_rounding ||
            keyframe > frames.back().time - (shortest_cut_file(length) - length))
            continue;
        const auto cut = static_cast<std::size_t>(
            std::ranges::lower_bound(frames, keyframe, {}, &IndexedFrame::time) - frames.begin());
        segments.back().end = cut;
        segments.push_back({cut, frames.size()});
    }
    return segments;
}

} // namespace pixelmill
