#include "av/input/demuxer.hpp"

#include "av/aac.hpp"
#include "av/input/container_crop.hpp"
#include "av/libav_log.hpp"
#include "av/protocol_options.hpp"
#include "core/error.hpp"

#include <algorithm>
#include <span>

namespace pixelmill {
namespace {

std::span<AVStream*> streams_of(const AVFormatContext& context) {
    return {context.streams, context.nb_streams};
}

bool is_video(const AVStream& stream) {
    return stream.codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
           !(stream.disposition & (AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS));
}

void refuse_huge_frames(const AVFormatContext& context, std::string_view name) {
    for (const AVStream* stream : streams_of(context))
        if (const AVCodecParameters& codec = *stream->codecpar;
            is_video(*stream) && codec.width > 0 && codec.height > 0)
            require_frame_size({codec.width, codec.height}, name);
}

} // namespace

Demuxer::Demuxer(InputAddress address, Interrupt& interrupt)
    : address_(std::move(address)), access_(address_.url, address_.options, UrlAccess::Direction::input),
      interrupt_(interrupt), arrivals_(interrupt) {
    open();
    // The demuxer that libav picks for a name like snapshot.jpg cannot read a body of unknown length.
    if (one_of(context_->iformat->name, {"image2"}) && address_.kind == InputAddress::Kind::url &&
        context_->pb && avio_size(context_->pb) < 0) {
        context_.reset();
        address_.format = "image2pipe";
        open();
    }
    if (is_v4l2(context_->iformat->name))
        read_v4l2_colour(context_->url, *context_->streams[0]->codecpar);
    refuse_huge_frames(*context_, address_.name);
    live_ = address_.live || one_of(context_->iformat->name, {"sdp"}) ||
            (address_.kind == InputAddress::Kind::url && context_->duration <= 0 &&
             (!context_->pb || avio_size(context_->pb) <= 0 ||
              std::string_view(context_->iformat->name) == "hls"));
    probe();
    refuse_huge_frames(*context_, address_.name);
    choose_video();
    read_ahead_ = add_missing_aac_configs(*context_, [this] { return read(); });
}

/// The packets that probing has queued must go first: those of a camera hand their buffers back to the
/// driver.
void Demuxer::close_context(AVFormatContext** context) {
    avformat_flush(*context);
    avformat_close_input(context);
}

void Demuxer::open() {
    const AVInputFormat* format = input_format_named(address_.format);
    if (!format && !address_.format.empty())
        throw UsageError("unknown input format '{}'; `ffmpeg -demuxers` lists them", address_.format);
    if (address_.kind == InputAddress::Kind::pipe)
        pipe_.emplace(address_.url, interrupt_);

    Dictionary options(address_.defaults);
    add_tags(*options.address(), access_.with_tls(address_.options));
    AVFormatContext* context = allocated(avformat_alloc_context());
    context->interrupt_callback = arrivals_.callback();
    if (address_.kind == InputAddress::Kind::camera)
        context->flags |= AVFMT_FLAG_NONBLOCK; // Nothing interrupts a wait inside the driver.
    access_.attach(*context);
    if (pipe_)
        context->pb = pipe_->io();

    const LibavErrors errors(access_);
    const int result =
        avformat_open_input(&context, pipe_ ? "" : address_.url.c_str(), format, options.address());
    context_.reset(context); // Null after a failure.
    if (result < 0 && address_.defaults.contains("format_whitelist") &&
        errors.latest().find("whitelist") != std::string::npos)
        fail(result, "it is a playlist, or in another format that is not known to be self-contained");
    if (result < 0)
        fail(result, errors.explain(result));
    access_.require_verified();
    note_log_error(errors.latest());
    for (const auto& [key, value] : address_.options)
        if (options.contains(key) && !is_tls_option(key))
            throw UsageError("{} has no input option '{}'", address_.name, key);
}

void Demuxer::probe() {
    if (live_ && !address_.options.contains("analyzeduration")) {
        // MPEG-TS names an audio track at once, but describes it only in its packets, which may lag behind.
        // Probing ends as soon as one has come.
        const bool audio_to_come = std::ranges::any_of(streams_of(*context_), [](const AVStream* stream) {
            return stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO && stream->codecpar->sample_rate == 0;
        });
        context_->max_analyze_duration = audio_to_come ? 2 * AV_TIME_BASE : AV_TIME_BASE / 2;
        context_->fps_probe_size = timed_by_arrival() ? 0 : 3; // A packet that waits would get a wrong time.
    }
    const LibavErrors errors(access_);
    const int result = arrivals_.probe(*context_);
    if (result < 0 || interrupt_.due())
        fail(result, errors.explain(result));
    // Short files are read to their end here. The decoders that run meanwhile log errors too, but never this
    // one.
    if (errors.latest().starts_with("File ended"))
        note_log_error(errors.latest());
}

void Demuxer::choose_video() {
    const auto rank = [](const AVStream* stream) {
        const bool still = stream->nb_frames == 1; // An animated AVIF has such a track before its video.
        return std::tuple(is_video(*stream), stream->codecpar->width > 0, !still,
                          (stream->disposition & AV_DISPOSITION_DEFAULT) != 0);
    };
    // The variants of a playlist show the same video, so the largest is the best. Elsewhere the first track
    // is the main one.
    const bool variants = one_of(context_->iformat->name, {"hls", "dash"});
    const auto streams = streams_of(*context_);
    const auto best = std::ranges::max_element(streams, {}, [&](const AVStream* stream) {
        return std::pair(rank(stream), variants ? stream->codecpar->height : 0);
    });
    if (best == streams.end() || !is_video(**best))
        throw Error("{} holds no video", address_.name);
    video_ = *best;
    read_container_crop(*context_, *video_);
    for (AVStream* stream : streams)
        if (stream != video_ && is_video(*stream))
            stream->discard = AVDISCARD_ALL;
}

void Demuxer::fail(int code, const std::string& cause) const {
    const std::string& name = address_.name;
    if (interrupt_.due())
        throw Error("cannot read {}: {}", name,
                    interrupt_.timed_out() ? arrivals_.timeout_cause() : "interrupted");
    if (code == AVERROR_HTTP_UNAUTHORIZED || code == AVERROR_HTTP_FORBIDDEN)
        throw Error("cannot read {}: wrong user name or password ({})", name, error_text(code));
    if (cause.find("moov atom not found") != std::string::npos)
        throw Error(
            "cannot read {}: it has no index (moov atom not found), so it is incomplete or no MP4 file",
            name);
    throw Error("cannot read {}: {}", name, cause);
}

bool Demuxer::may_jump() const {
    return (live_ && !timed_by_arrival()) || context_->iformat->flags & AVFMT_TS_DISCONT;
}

bool Demuxer::timed_by_arrival() const {
    const AVInputFormat& format = *context_->iformat;
    return live_ && (format.flags & AVFMT_NOTIMESTAMPS || one_of(format.name, {"mjpeg", "image2pipe"}) ||
                     std::string_view(format.name).ends_with("_pipe"));
}

AVRational Demuxer::frame_rate() const {
    constexpr double implausible = 1000; // Without a stated rate, libav gives the clock's.
    for (const AVRational rate :
         {av_guess_frame_rate(context_.get(), video_, nullptr), video_->avg_frame_rate})
        if (is_positive(rate) && av_q2d(rate) < implausible)
            return rate;
    return {25, 1};
}

bool Demuxer::still() const {
    const std::string_view format = context_->iformat->name;
    return video_->nb_frames == 1 || (format == "image2" && video_->duration <= 1) ||
           (format.ends_with("_pipe") && address_.kind == InputAddress::Kind::file);
}

OwnedPacket Demuxer::read() {
    if (!read_ahead_.empty()) {
        OwnedPacket next = std::move(read_ahead_.front());
        read_ahead_.pop_front();
        return next;
    }
    OwnedPacket packet = make_packet();
    const LibavErrors errors(access_, LibavErrors::Echo::yes);
    const int result = arrivals_.read(*context_, *packet);
    note_log_error(errors.latest());
    // At the deadline libav flushes its parsers. Such a packet does not mean that the input is still sending.
    if (result < 0 || interrupt_.timed_out()) {
        failure_ = find_failure(result);
        return nullptr;
    }

    // A camera's packet points into the driver's memory, and a raw frame would too. Frames outlive the
    // device.
    if (address_.kind == InputAddress::Kind::camera)
        packet = with_bytes(*packet, bytes_of(*packet));
    AVIOContext* io = context_->pb;
    read_in_one_packet_ =
        io && avio_tell(io) == packet->size && (avio_feof(io) || avio_size(io) == packet->size);
    packet->time_base = context_->streams[packet->stream_index]->time_base;
    if (packet->flags & AV_PKT_FLAG_CORRUPT && !(context_->iformat->flags & AVFMT_TS_DISCONT))
        short_at_end_ = true;
    if (packet->stream_index == video_->index && packet->dts != AV_NOPTS_VALUE)
        video_end_ = packet->dts + packet->duration;
    return packet;
}

/// We never see the bytes from a server that cannot seek, so there only libav's log shows a truncation.
void Demuxer::note_log_error(const std::string& message) {
    if (!pipe_ && !(context_->pb && context_->pb->seekable) &&
        (message.starts_with("File ended") || message.ends_with("partial file")))
        short_at_end_ = true;
}

std::optional<std::string> Demuxer::find_failure(int code) const {
    if (interrupt_.stop.stop_requested())
        return std::nullopt;
    if (interrupt_.timed_out())
        return arrivals_.timeout_cause();
    const std::string_view format = context_->iformat->name;
    if (pipe_ && format.starts_with("mov") && video_end_ == 0)
        return "an MP4 or MOV file with its index at the end cannot be read from a pipe";
    if (short_at_end_ || is_cut_short(*context_, *video_) ||
        (pipe_ && format.starts_with("matroska") && pipe_->matroska().cut_short()))
        return "the file is cut short";
    if (code != AVERROR_EOF)
        return error_text(code);
    if (context_->pb && context_->pb->error < 0 && context_->pb->error != AVERROR_EOF)
        return error_text(context_->pb->error);
    return std::nullopt;
}

std::optional<Time> Demuxer::next_keyframe_time() {
    while (const OwnedPacket packet = read())
        if (packet->stream_index == video_->index && packet->flags & AV_PKT_FLAG_KEY)
            if (const std::int64_t ticks = packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
                ticks != AV_NOPTS_VALUE)
                return to_time(ticks, packet->time_base);
    return std::nullopt;
}

void Demuxer::skip_side_tracks() {
    for (AVStream* stream : streams_of(*context_))
        if (stream != video_)
            stream->discard = AVDISCARD_ALL;
}

bool Demuxer::seekable() const {
    const bool bytes = context_->pb ? context_->pb->seekable & AVIO_SEEKABLE_NORMAL
                                    : address_.kind == InputAddress::Kind::file;
    return bytes && !live_ && !(context_->iformat->flags & AVFMT_NOTIMESTAMPS) &&
           context_->start_time != AV_NOPTS_VALUE;
}

bool Demuxer::seek(Time time) {
    // A seek in a format without an index is inexact, and audio may be stored before its video. So seek to an
    // earlier time, and check where that has led.
    const LibavErrors errors(access_, LibavErrors::Echo::yes);
    const Time beginning = to_time(context_->start_time, microsecond);
    for (Time lead = least_seek; time - lead > beginning && !interrupt_.due(); lead *= 3) {
        const auto jump = [&] {
            short_at_end_ = false;
            failure_.reset();
            read_ahead_.clear();
            const std::int64_t ticks = to_ticks(time - lead, video_->time_base);
            return av_seek_frame(context_.get(), video_->index, ticks, AVSEEK_FLAG_BACKWARD) >= 0;
        };
        if (!jump())
            break;
        if (const auto landed = next_keyframe_time();
            landed && *landed <= time - std::chrono::milliseconds(500))
            return jump();
    }
    return false;
}

} // namespace pixelmill
