#include "av/input/decoder.hpp"

#include "av/hardware/hardware.hpp"
#include "av/libav_versions.hpp"
#include "core/error.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

namespace pixelmill {
namespace {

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
            context->thread_count = 1;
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
      hooks_(options.pool.value_or(FramePool())), context_(open_decoder(track_, input_, options, &hooks_)) {}

void Decoder::send(const AVPacket* packet) {
    if (packet && packet->size == 0)
        return; // It would end the stream.
    if (!context_->hw_device_ctx)
        return submit(packet);

    constexpr std::size_t longest_gop = 1000;
    recent_.push_back(packet ? share_packet(*packet) : nullptr);
    if (packet && (packet->pts == AV_NOPTS_VALUE || recent_.size() > longest_gop))
        fall_back("it could not be taken over later");
    else
        submit(packet);
}

void Decoder::submit(const AVPacket* packet) {
    if (const int result = avcodec_send_packet(context_.get(), packet); result < 0 && result != AVERROR_EOF)
        handle_failure(result);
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
        } else {
            break;
        }
    }
    return nullptr;
}

void Decoder::restart() {
    context_ = open_decoder(track_, input_, options_, &hooks_);
    recent_.clear();
    replay_.clear();
    delivered_ = AV_NOPTS_VALUE;
}

OwnedFrame Decoder::check_frame(OwnedFrame frame) {
    if (!context_->hw_device_ctx) {
        if (delivered_ != AV_NOPTS_VALUE && frame->pts <= delivered_)
            return nullptr;
        delivered_ = AV_NOPTS_VALUE;
        flagged_frames_ += is_damaged(*frame);
        if (context_->get_buffer2 == provide_planes)
            DecoderMemory::mark(*frame);
        return frame;
    }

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
    if (context_->hw_device_ctx)
        fall_back(error_text(code));
    else if (code == AVERROR(ENOMEM))
        throw Error("out of memory while decoding {}", input_);
    else
        ++failures_;
}

void Decoder::fall_back(std::string_view reason) {
    spdlog::debug("{}: going on with the software decoder: {}", input_, reason);
    options_.hardware = false;
    context_ = open_decoder(track_, input_, options_, &hooks_);
    replay_ = std::exchange(recent_, {});
}

} // namespace pixelmill
