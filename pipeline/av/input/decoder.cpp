#include "av/input/decoder.hpp"

#include "av/hardware/hardware.hpp"
#include "av/libav_versions.hpp"
#include "core/error.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace pixelmill {
namespace {

/// Each of libavcodec's frame threads lets the hardware work one more frame ahead of the caller.
constexpr int threads_to_decode_ahead = 4;

const AVCodec* find_decoder(const Track& track) {
    const AVCodecID id = track.codec->codec_id;
    // WebM keeps alpha in a second bitstream, which only libvpx reads.
    if (one_of(id, {AV_CODEC_ID_VP8, AV_CODEC_ID_VP9}) && track.tag("alpha_mode") == "1")
        if (const AVCodec* vpx =
                avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9"))
            return vpx;
    return avcodec_find_decoder(id);
}

int provide_planes(AVCodecContext* context, AVFrame* frame, int flags) {
    try {
        DecoderMemory& memory =
            static_cast<DecoderHooks*>(static_cast<ConcealmentCount*>(context->opaque))->memory;
        return memory.provide(*frame, *context) ? 0 : avcodec_default_get_buffer2(context, frame, flags);
    } catch (const std::exception&) {
        return AVERROR(ENOMEM);
    }
}

bool is_damaged(const AVFrame& frame) {
    return frame.decode_error_flags != 0 || frame.flags & AV_FRAME_FLAG_CORRUPT;
}

/// Whether it is an IDR picture of H.264, after which no frame refers to an earlier one. H.264's other
/// keyframes do not promise that.
bool is_idr(const AVPacket& packet, const Track& track) {
    if (track.codec->codec_id != AV_CODEC_ID_H264 || !(packet.flags & AV_PKT_FLAG_KEY))
        return false;
    constexpr std::string_view start_code("\0\0\1", 3);
    constexpr char idr_slice = 5;
    // Each NAL unit follows its length, in as many bytes as an `avcC` record states, or else a start code.
    const std::string_view record = extradata_of(*track.codec);
    const std::size_t length_bytes = record.size() > 4 && record[0] == 1 ? (record[4] & 3) + 1 : 0;
    const std::string_view bytes = bytes_of(packet);
    for (std::size_t at = 0; at < bytes.size();) {
        std::size_t length = 0;
        for (const unsigned char byte : bytes.substr(at, length_bytes))
            length = length << 8 | byte;
        at = length_bytes > 0 ? at + length_bytes
                              : std::min(bytes.find(start_code, at), bytes.size()) + start_code.size();
        if (at < bytes.size() && (bytes[at] & 0x1F) == idr_slice)
            return true;
        at += length;
    }
    return false;
}

/// The time that marks the fillers of a decoder's nth drain. No real frame is so early.
constexpr std::int64_t filler_time(std::int64_t drain) {
    return AV_NOPTS_VALUE + drain;
}

} // namespace

OwnedCodec open_decoder(const Track& track, std::string_view input, const DecoderOptions& options,
                        DecoderHooks* hooks) {
    const AVCodec* codec = find_decoder(track);
    if (!codec)
        throw Error("{}: this FFmpeg has no decoder for {}", input, track.label());

    OwnedCodec context(allocated(avcodec_alloc_context3(codec)));
    check(avcodec_parameters_to_context(context.get(), track.codec.get()), "cannot decode", input);
    context->opaque = static_cast<ConcealmentCount*>(hooks);
    context->pkt_timebase = track.time_base;
    context->log_level_offset = options.quiet ? AV_LOG_DEBUG - AV_LOG_ERROR : 0;
    if (codec->type == AVMEDIA_TYPE_VIDEO) {
        context->flags |= AV_CODEC_FLAG_UNALIGNED; // Or else a crop on the left is rounded.
        context->max_pixels = std::int64_t{max_frame_side} * max_frame_side;
        context->thread_count = options.threads;
        if (options.low_delay)
            context->thread_type = FF_THREAD_SLICE;
        if (options.hardware && decode_in_hardware(*context))
            context->thread_count = options.decode_ahead ? threads_to_decode_ahead : 1;
        else if (options.pool && one_of(codec->name, {"h264", "hevc", "vp9"}))
            set_thread_safe_allocator(*context, provide_planes);
    }

    const LibavErrors errors;
    Dictionary settings(options.low_delay ? Tags{{"max_frame_delay", "1"}} : Tags{}); // For libdav1d.
    if (!options.text_encoding.empty())
        add_tags(*settings.address(), {{"sub_charenc", options.text_encoding}});
    if (const int result = avcodec_open2(context.get(), codec, settings.address()); result < 0)
        throw Error("{}: cannot decode {}: {}", input, track.label(), errors.explain(result));
    return context;
}

Decoder::Decoder(Track track, std::string input, const DecoderOptions& options)
    : track_(std::move(track)), input_(std::move(input)), options_(options),
      hooks_(options.pool.value_or(FramePool())), context_(open_decoder(track_, input_, options, &hooks_)) {
    // A camera is joined between keyframes. Hardware would report those packets as failures.
    resuming_ = in_hardware() && options.low_delay;
}

void Decoder::send(const AVPacket* packet) {
    if (packet && packet->size == 0)
        return; // It would end the stream.
    if (!in_hardware())
        return submit(packet);

    constexpr std::size_t longest_gop = 1000;
    constexpr int most_frames_held = 32; // For reordering, and by the threads.
    recent_.push_back(packet ? share_packet(*packet) : nullptr);
    if (!packet && resuming_ && recent_.size() > 1) {
        fall_back("no keyframe came");
    } else if (!packet) {
        ++drains_;
        fillers_left_ = most_frames_held;
    } else if (packet->pts == AV_NOPTS_VALUE && resuming_ && recent_.size() == 1) {
        // RTSP's first packet has no time. The second shows whether the others have one.
    } else if (packet->pts == AV_NOPTS_VALUE || recent_.size() > longest_gop) {
        fall_back("it could not be taken over later");
    } else if (!resuming_) {
        submit(packet);
    } else if (recent_.size() == 2 && recent_.front()->flags & AV_PKT_FLAG_KEY) {
        replay_.push_back(share_packet(*packet));
        resume(*share_packet(*recent_.front()));
    } else {
        resume(*packet);
    }
}

void Decoder::want_frames(bool wanted) {
    // HEVC also marks frames as unreferenced that a higher temporal layer needs, and two fields are two
    // packets.
    const bool can_skip = !in_hardware() && replay_.empty() && context_->codec_id == AV_CODEC_ID_H264 &&
                          track_.codec->field_order == AV_FIELD_PROGRESSIVE;
    context_->skip_frame = can_skip && !wanted ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
}

void Decoder::submit(const AVPacket* packet) {
    // The first packets start the session, which would keep the turn from running streams for too long.
    std::optional<HardwareDecoderTurn> turn;
    if (in_hardware() && delivered_ != AV_NOPTS_VALUE)
        turn.emplace();
    const int result = avcodec_send_packet(context_.get(), packet);
    turn.reset();
    if (packet && in_hardware() && is_idr(*packet, track_))
        idr_ = share_packet(*packet);
    if (result < 0 && result != AVERROR_EOF)
        handle_failure(result);
}

void Decoder::drain() {
    if (idr_ && --fillers_left_ > 0) {
        const OwnedPacket filler = share_packet(*idr_);
        filler->pts = filler_time(drains_);
        filler->dts = AV_NOPTS_VALUE;
        filler->flags = AV_PKT_FLAG_KEY;
        return submit(filler.get());
    }
    fillers_left_ = 0;
    idr_.reset();
    submit(nullptr);
}

void Decoder::resume(const AVPacket& packet) {
    if (!(packet.flags & AV_PKT_FLAG_KEY))
        return;
    if (context_->codec_id != AV_CODEC_ID_H264 || is_idr(packet, track_)) {
        // The earlier packets may have replaced the track's parameter sets.
        const OwnedPacket first = share_packet(packet);
        const std::string_view sets = extradata_of(*track_.codec);
        if (!sets.empty() && !av_packet_get_side_data(first.get(), AV_PKT_DATA_NEW_EXTRADATA, nullptr))
            std::memcpy(
                allocated(av_packet_new_side_data(first.get(), AV_PKT_DATA_NEW_EXTRADATA, sets.size())),
                sets.data(), sets.size());
        resuming_ = false;
        submit(first.get());
    } else {
        reopen();
        submit(&packet);
    }
}

OwnedFrame Decoder::receive() {
    // Each thread may have a failure to report before the next good frame. The limit is for decoders that
    // never stop failing.
    constexpr int most_failures = 64;
    for (int failures = 0; failures < most_failures;) {
        OwnedFrame frame = make_frame();
        const int result = avcodec_receive_frame(context_.get(), frame.get());
        if (result >= 0) {
            if ((frame = check_frame(std::move(frame))))
                return frame;
        } else if (result != AVERROR(EAGAIN) && result != AVERROR_EOF) {
            handle_failure(result);
            ++failures;
        } else if (!replay_.empty()) {
            submit(replay_.front().get());
            replay_.pop_front();
        } else if (fillers_left_ > 0) {
            drain();
        } else {
            break;
        }
    }
    return nullptr;
}

void Decoder::reopen() {
    context_ = open_decoder(track_, input_, options_, &hooks_);
    idr_.reset();
    drains_ = fillers_left_ = 0;
    resuming_ = false;
}

void Decoder::restart() {
    const bool is_h264 = context_->codec_id == AV_CODEC_ID_H264;
    if (idr_ && !resuming_ && (recent_.empty() || recent_.back()))
        send(nullptr);
    while (idr_ && receive()) {
    }
    if (in_hardware() && !is_h264)
        avcodec_flush_buffers(context_.get());
    resuming_ = true;
    fillers_left_ = 0;
    if (!in_hardware() || (is_h264 && !idr_))
        reopen();
    recent_.clear();
    replay_.clear();
    delivered_ = AV_NOPTS_VALUE;
}

bool Decoder::reuse_for(const Track& track) {
    const auto identity = [](const Track& of) {
        const AVCodecParameters& codec = *of.codec;
        return std::tuple(codec.codec_id, extradata_of(codec), codec.width, codec.height, codec.field_order,
                          codec.color_range, codec.color_space, codec.color_primaries, codec.color_trc,
                          of.time_base.num, of.time_base.den);
    };
    if (!in_hardware() || identity(track) != identity(track_))
        return false;
    restart();
    failures_ = flagged_frames_ = 0;
    hooks_.concealed = 0;
    return in_hardware();
}

OwnedFrame Decoder::check_frame(OwnedFrame frame) {
    if (!in_hardware()) {
        if (delivered_ != AV_NOPTS_VALUE && frame->pts <= delivered_)
            return nullptr;
        delivered_ = AV_NOPTS_VALUE;
        flagged_frames_ += is_damaged(*frame);
        if (context_->get_buffer2 == provide_planes)
            DecoderMemory::mark(*frame);
        return frame;
    }

    if (frame->pts > filler_time(0) && frame->pts <= filler_time(drains_)) {
        if (frame->pts == filler_time(drains_))
            fillers_left_ = 0;
        return nullptr;
    }
    if (drains_ > 0)
        frame->best_effort_timestamp = frame->pts; // libavcodec stops trusting times that have gone back.
    frame = frame->hw_frames_ctx && !is_damaged(*frame) ? hooks_.memory.download(*frame) : nullptr;
    if (frame)
        forget_up_to(delivered_ = frame->pts);
    else
        fall_back("the hardware gave no frame");
    return frame;
}

void Decoder::forget_up_to(std::int64_t pts) {
    const auto keyframe = std::find_if(recent_.rbegin(), recent_.rend(), [&](const OwnedPacket& packet) {
        return packet && packet->flags & AV_PKT_FLAG_KEY && packet->pts == pts;
    });
    if (keyframe != recent_.rend())
        recent_.erase(recent_.begin(), std::prev(keyframe.base()));
}

void Decoder::handle_failure(int code) {
    if (in_hardware())
        fall_back(error_text(code));
    else if (code == AVERROR(ENOMEM))
        throw Error("out of memory while decoding {}", input_);
    else
        ++failures_;
}

void Decoder::fall_back(std::string_view reason) {
    spdlog::debug("{}: going on with the software decoder: {}", input_, reason);
    options_.hardware = false;
    reopen();
    replay_ = std::exchange(recent_, {});
}

std::shared_ptr<Decoder> decoder_for(KeptDecoder* kept, const Track& video, const std::string& name,
                                     const DecoderOptions& options) {
    std::shared_ptr<Decoder> decoder = kept ? std::move(kept->decoder) : nullptr;
    if (!decoder || !decoder->reuse_for(video))
        decoder = std::make_shared<Decoder>(video, name, options);
    if (kept && decoder->in_hardware())
        kept->decoder = decoder;
    return decoder;
}

} // namespace pixelmill
