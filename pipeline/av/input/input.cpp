#include "av/input/input.hpp"

#include "av/frames_pipe.hpp"
#include "av/hardware/hardware.hpp"
#include "av/input/coded_picture.hpp"
#include "av/input/decoder.hpp"
#include "av/input/frame_import.hpp"
#include "av/input/input_description.hpp"
#include "av/input/timeline.hpp"
#include "av/libav_versions.hpp"
#include "core/error.hpp"
#include "core/time_text.hpp"

#include <spdlog/spdlog.h>

#include <deque>
#include <set>

namespace pixelmill {
namespace {

/// Audio from this long before a cut is kept, since decoders need earlier packets to decode the first one.
constexpr Time audio_preroll = std::chrono::milliseconds(200);
/// Past the end of an excerpt, how much more video is skipped in search of audio that lags behind.
constexpr Time most_audio_lag = std::chrono::seconds(3);

/// Cameras are joined between keyframes, and the packets before the next one are of no use. But some cameras
/// mark no packet as a keyframe.
constexpr Time longest_keyframe_search = std::chrono::seconds(5);

constexpr double least_rate_for_frame_threads = 20;

/// Whether the packets hold plain pixels, or pointers to them.
bool is_uncompressed(const AVStream& video) {
    return one_of(video.codecpar->codec_id, {AV_CODEC_ID_RAWVIDEO, AV_CODEC_ID_WRAPPED_AVFRAME});
}

/// Demuxes, decodes, repairs the times and cuts. Until `read` hands them on, times are on the input's clock.
class DecodedInput final : public Source {
public:
    DecodedInput(const InputOptions& options, const std::stop_token& stop)
        : address_(input_address(options)), frame_timeout_(options.frame_timeout),
          side_tracks_only_(options.side_tracks_only),
          interrupt_(stop, options.first_frame_timeout, options.keyframe_timeout),
          demuxer_(open_demuxer(address_, interrupt_,
                                options.latest_start ? *options.latest_start + Demuxer::least_seek
                                                     : options.start)),
          clock_(frame_clock(*demuxer_)), importer_(track_of(demuxer_->video()), address_.name),
          timeline_({.tick = to_time(1, clock_), .may_jump = demuxer_->may_jump()}) {
        const bool low_delay = demuxer_->live() || demuxer_->still();
        const Track video = track_of(demuxer_->video());
        if (options.undecoded && !is_uncompressed(demuxer_->video())) {
            // Packets come at the pace of playing, so each frame thread would delay the picture by a frame.
            const bool slow = av_q2d(demuxer_->frame_rate()) < least_rate_for_frame_threads;
            coded_track_.emplace(video, DecodingNeeds{.name = address_.name,
                                                      .low_delay = low_delay || slow,
                                                      .first_frame_timeout = options.keyframe_timeout,
                                                      .frame_timeout = frame_timeout_.value_or(Time::max())});
        } else {
            decoder_ = decoder_for(options.kept_decoder.get(), video, address_.name,
                                   {.low_delay = low_delay,
                                    .threads = options.decoder_threads,
                                    .hardware = decode_policy_.emplace(options, *video.codec).in_hardware(),
                                    .quiet = options.start.has_value(),
                                    .pool = options.pool});
        }
        const Time beginning = beginning_of(*demuxer_);
        start_ = beginning + options.start.value_or(Time{});
        excerpt_ = {.beginning = beginning, .duration = options.duration, .cut_at_start = start_ > beginning};
        if (options.duration) {
            end_ = start_ + *options.duration;
            excerpt_.video_end = *end_ - time_tolerance;
        }

        while (!first_time_ && advance()) {
        }
        if (!first_time_)
            fail_without_frames();
        excerpt_.first_frame = *first_time_;
        excerpt_.origin = choose_origin(*first_time_);
        info_ = describe_input(address_, *demuxer_, excerpt_);
        info_.first_format = std::get<Frame>(ready_.back()).format;
    }

    [[nodiscard]] const SourceInfo& info() const override { return info_; }

    std::optional<Item> read(const std::stop_token& stop) override {
        interrupt_.stop = stop;
        while (ready_.empty())
            if (stop.stop_requested() || !advance())
                return std::nullopt;
        auto next = std::move(ready_.front());
        ready_.pop_front();

        if (auto* frame = std::get_if<Frame>(&next)) {
            frame->properties.time = on_frame_clock(frame->properties.time, excerpt_.origin, clock_);
            return std::move(*frame);
        }
        auto& packet = std::get<OwnedPacket>(next);
        const std::int64_t shift = to_ticks(excerpt_.origin, packet->time_base);
        packet->pts -= shift;
        packet->dts -= shift;
        return std::make_shared<const Packet>(Packet{std::move(packet)});
    }

    [[nodiscard]] std::optional<std::string> broke_off() const override {
        if (!demuxer_->failure() || video_ended_)
            return std::nullopt;
        return fmt::format("{} breaks off at {:.2f} s: {}", address_.name,
                           to_seconds(video_end_ - excerpt_.beginning), *demuxer_->failure());
    }

private:
    /// Does one step of the work. Returns false when there is none left.
    bool advance() {
        const bool decoding = decoder_ && !video_ended_ && !(side_tracks_only_ && first_time_);
        if (OwnedFrame frame = decoding ? decoder_->receive() : nullptr) {
            take_frame(std::move(frame));
            return true;
        }
        if (draining_) {
            report_damage();
            return false;
        }
        // Only a frame shows that the input works. The time that its reader has taken since does not count.
        if (std::exchange(frame_decoded_, false))
            interrupt_.allow(frame_timeout_);
        OwnedPacket packet = video_ended_ && unfinished_audio_.empty() ? nullptr : demuxer_->read();
        if (!packet) {
            draining_ = true;
            if (decoder_)
                decoder_->send(nullptr);
        } else if (packet->stream_index != demuxer_->video().index) {
            take_side_packet(std::move(packet));
        } else if (coded_track_) {
            take_coded_picture(std::move(packet));
        } else if (!video_ended_ && side_tracks_only_ && first_time_) {
            skip_video_packet(*packet);
        } else if (!video_ended_) {
            flagged_packets_ += (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
            decoder_->want_frames(!is_well_before_start(*packet));
            decoder_->send(packet.get());
        } else if ((skipped_ += frame_length(*demuxer_, packet->duration)) > most_audio_lag) {
            unfinished_audio_.clear();
        }
        return true;
    }

    /// The margin leaves the timeline some frames in a row, by which it repairs the times of those after
    /// them.
    [[nodiscard]] bool is_well_before_start(const AVPacket& packet) const {
        const auto time = stated_time(packet.pts, packet.time_base);
        return excerpt_.cut_at_start && !first_time_ && time && !demuxer_->may_jump() &&
               *time + 8 * frame_length(*demuxer_, packet.duration) < start_;
    }

    /// Keeps track of the video's time without decoding it.
    void skip_video_packet(const AVPacket& packet) {
        const auto time = stated_time(packet.pts, packet.time_base);
        if (time > video_end_) {
            video_end_ = timeline_.place_frame(time, frame_length(*demuxer_, packet.duration)).time;
            video_ended_ = end_ && video_end_ >= *end_;
        }
    }

    std::optional<Time> time_of(std::int64_t ticks) {
        if (demuxer_->timed_by_arrival()) {
            const Time now = Clock::now().time_since_epoch();
            first_arrival_ = first_arrival_.value_or(now);
            return on_frame_clock(now, *first_arrival_, clock_);
        }
        if (demuxer_->context().iformat->flags & AVFMT_NOTIMESTAMPS)
            return std::nullopt;
        return stated_time(ticks, demuxer_->video().time_base);
    }

    void take_frame(OwnedFrame decoded) {
        frame_decoded_ = true;
        const Time duration = frame_length(*demuxer_, frame_duration(*decoded));
        const auto placed = timeline_.place_frame(time_of(decoded->best_effort_timestamp), duration);
        video_end_ = placed.time + duration;
        if (excerpt_.cut_at_start && placed.time < start_ - time_tolerance)
            return;
        if (excerpt_.video_end && placed.time >= *excerpt_.video_end) {
            video_ended_ = true;
            return;
        }

        ready_.emplace_back(
            importer_.import(std::move(decoded),
                             {.time = placed.time, .duration = duration, .after_break = placed.after_break}));
        first_time_ = first_time_.value_or(placed.time);
    }

    void take_coded_picture(OwnedPacket packet) {
        has_keyframe_ = has_keyframe_ || packet->flags & AV_PKT_FLAG_KEY || !demuxer_->live() ||
                        codec_is(demuxer_->video().codecpar->codec_id, AV_CODEC_PROP_INTRA_ONLY);
        if (!has_keyframe_ && Clock::now() - opened_at_ < longest_keyframe_search)
            return;
        frame_decoded_ = true;
        const Time duration = frame_length(*demuxer_, packet->duration);
        std::optional<Time> shown = time_of(packet->pts);
        std::optional<Time> decoded = demuxer_->timed_by_arrival() ? shown : time_of(packet->dts);
        if (shown && !decoded) // Matroska stores no such time, and libav can tell it only after some frames.
            decoded = first_time_ ? std::min(*shown, video_end_)
                                  : *shown - demuxer_->video().codecpar->video_delay * duration;
        if (!first_time_ && packet->flags & AV_PKT_FLAG_DISCARD)
            if (const auto start = time_of(demuxer_->video().start_time))
                lead_in_end_ = *start - demuxer_->video().codecpar->video_delay * duration;
        const bool lead_in = decoded && lead_in_end_ && *decoded < *lead_in_end_ - duration / 2;
        if (lead_in)
            decoded = lead_in_end_;
        else
            lead_in_end_.reset();
        const auto placed = lead_in ? Timeline::Placed{*decoded} : timeline_.place_frame(decoded, duration);
        video_end_ = placed.time + duration;
        first_time_ = first_time_.value_or(placed.time);

        if (shown && !lead_in && std::chrono::abs(*shown - *decoded) > Timeline::least_jump)
            shown = decoded;
        ready_.emplace_back(coded_track_->frame_of(
            std::make_shared<const Packet>(Packet{std::move(packet)}),
            {.time = placed.time, .duration = duration, .after_break = placed.after_break},
            shown ? std::optional(*shown - *decoded) : std::nullopt, lead_in));
    }

    void take_side_packet(OwnedPacket packet) {
        const AVStream& stream = *demuxer_->context().streams[packet->stream_index];
        if (stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
            return;
        if (packet->flags & AV_PKT_FLAG_CORRUPT) {
            ++flagged_packets_;
            if (!(demuxer_->context().iformat->flags & AVFMT_TS_DISCONT))
                return; // It is cut short. In MPEG-TS the flag also marks whole packets where two files were
                        // joined.
        }

        const AVRational base = packet->time_base;
        const bool audio = stream.codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
        const auto stated = stated_time(packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts, base);
        const Time duration = stated_time(packet->duration, base).value_or(Time{});
        Time time = video_end_;
        if (audio)
            time = timeline_.place_audio(stream.index, stated, duration);
        else if (stated)
            time = timeline_.place_sparse(*stated);

        // The origin may lie up to a frame after the start, and the audio then ends as much later.
        if (end_ && time >= *end_ + frame_length(*demuxer_, 0)) {
            unfinished_audio_.erase(stream.index);
            return;
        }
        if (audio)
            unfinished_audio_.insert(stream.index);
        if (excerpt_.cut_at_start && time + duration < start_ - audio_preroll)
            return;
        packet->pts = packet->dts = to_ticks(time, base);
        ready_.emplace_back(std::move(packet));
    }

    /// The output starts with a picture, unless audio or subtitles really come first.
    [[nodiscard]] Time choose_origin(Time first_frame) const {
        const bool alone = demuxer_->context().nb_streams == 1;
        if (alone || first_frame < start_ ||
            (excerpt_.cut_at_start && first_frame - start_ < frame_length(*demuxer_, 0)))
            return first_frame;
        return to_time(to_ticks(start_, clock_), clock_);
    }

    [[noreturn]] void fail_without_frames() const {
        const std::string& name = address_.name;
        if (interrupt_.stop.stop_requested())
            throw Error("cannot read {}: interrupted", name);
        if (demuxer_->failure())
            throw Error("cannot read {}: {}", name, *demuxer_->failure());
        if (video_ended_)
            throw Error("{} has no frame within the given start and duration", name);
        if (excerpt_.cut_at_start && decoder_->bad_packets() == 0)
            throw Error("{} ends before the start, {:g} s", name, to_seconds(start_ - excerpt_.beginning));
        throw Error("cannot read {}: no frame of its video decodes", name);
    }

    void report_damage() {
        // The demuxer and the decoder mostly object to the same packets.
        if (decoder_ && first_time_ && !side_tracks_only_ && !std::exchange(damage_reported_, true))
            report_damaged_packets(address_.name, std::max(flagged_packets_, decoder_->bad_packets()));
    }

    const InputAddress address_;
    const std::optional<Time> frame_timeout_;
    const bool side_tracks_only_;
    Interrupt interrupt_;
    const std::unique_ptr<Demuxer> demuxer_;
    const AVRational clock_;
    std::optional<HardwareDecodePolicy> decode_policy_;
    std::shared_ptr<Decoder> decoder_;
    std::optional<CodedTrack> coded_track_; ///< In place of the decoder.
    const Clock::time_point opened_at_ = Clock::now();
    bool has_keyframe_ = false;
    std::optional<Time> lead_in_end_; ///< See CodedPicture::lead_in.
    FrameImporter importer_;
    Timeline timeline_;

    Time start_{};
    std::optional<Time> end_;
    Excerpt excerpt_;
    SourceInfo info_;

    std::deque<std::variant<Frame, OwnedPacket>> ready_;
    std::optional<Time> first_time_;
    std::optional<Time> first_arrival_;
    bool frame_decoded_ = false; ///< Since the demuxer was last read.
    Time video_end_{};
    bool video_ended_ = false;       ///< A frame past `end_` has come.
    std::set<int> unfinished_audio_; ///< Tracks that have yet to pass `end_`.
    Time skipped_{};
    bool draining_ = false;
    std::int64_t flagged_packets_ = 0;
    bool damage_reported_ = false;
};

} // namespace

std::unique_ptr<Source> open_input(const InputOptions& options, const std::stop_token& stop) {
    if (options.format == "frames")
        return open_frames_input(options);
    if (auto pictures = open_picture_input(options))
        return pictures;
    return std::make_unique<DecodedInput>(options, stop);
}

void report_damaged_packets(std::string_view input, std::int64_t count) {
    if (count > 0)
        spdlog::warn("{}: {} damaged packet{} patched up or passed over", input, count,
                     count == 1 ? " was" : "s were");
}

Frame load_picture(const std::string& path) {
    // A path from a filter is a file, even if it looks like a URL or standard input.
    const auto input = open_input({.location = std::filesystem::absolute(path).lexically_normal()});
    if (const auto cause = input->broke_off(); cause && input->info().picture)
        throw Error("{}", *cause);
    while (true)
        if (auto item = input->read({}).value(); std::holds_alternative<Frame>(item))
            return std::get<Frame>(std::move(item));
}

} // namespace pixelmill
