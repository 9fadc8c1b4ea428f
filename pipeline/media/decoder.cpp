#include "media/decoder.hpp"

#include "core/error.hpp"
#include "media/libav_log.hpp"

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

} // namespace

OwnedCodec open_decoder(const Track& track, std::string_view input, const DecoderOptions& options) {
    const AVCodec* codec = find_decoder(track);
    if (!codec)
        throw Error("{}: this FFmpeg has no decoder for {}", input, track.label());

    OwnedCodec context(allocated(avcodec_alloc_context3(codec)));
    check(avcodec_parameters_to_context(context.get(), track.codec.get()), "cannot decode", input);
    context->pkt_timebase = track.time_base;
    if (codec->type == AVMEDIA_TYPE_VIDEO) {
        context->flags |= AV_CODEC_FLAG_UNALIGNED; // Or else a crop on the left is rounded.
        context->max_pixels = std::int64_t{max_frame_side} * max_frame_side;
        context->thread_count = options.threads;
        if (options.low_delay)
            context->thread_type = FF_THREAD_SLICE;
    }

    const LibavErrors errors;
    Dictionary settings(options.low_delay ? Tags{{"max_frame_delay", "1"}} : Tags{}); // For libdav1d.
    if (const int result = avcodec_open2(context.get(), codec, settings.address()); result < 0)
        throw Error("{}: cannot decode {}: {}", input, track.label(), errors.explain(result));
    return context;
}

Decoder::Decoder(const Track& track, std::string_view input, const DecoderOptions& options)
    : context_(open_decoder(track, input, options)) {}

void Decoder::send(const AVPacket* packet) {
    if (packet && packet->size == 0)
        return; // It would end the stream.
    if (const int result = avcodec_send_packet(context_.get(), packet); result < 0 && result != AVERROR_EOF)
        count_failure(result);
}

OwnedFrame Decoder::receive() {
    // Each thread may have a failure to report before the next good frame. The bound is for decoders that
    // stick.
    constexpr int most_failures = 64;
    OwnedFrame frame = make_frame();
    for (int failures = 0; failures < most_failures; ++failures) {
        const int result = avcodec_receive_frame(context_.get(), frame.get());
        if (result == AVERROR(EAGAIN) || result == AVERROR_EOF)
            break;
        if (result >= 0) {
            if (frame->decode_error_flags != 0 || frame->flags & AV_FRAME_FLAG_CORRUPT)
                ++bad_packets_;
            return frame;
        }
        count_failure(result);
    }
    return nullptr;
}

void Decoder::count_failure(int code) {
    if (code == AVERROR(ENOMEM))
        throw Error("out of memory while decoding {}", context_->codec->name);
    ++bad_packets_;
}

} // namespace pixelmill
