#include "av/output/video_encoder.hpp"

#include "av/hardware/hardware.hpp"
#include "av/libav_log.hpp"
#include "av/libav_versions.hpp"
#include "av/output/frame_export.hpp"
#include "core/error.hpp"
#include "core/frame_pool.hpp"

extern "C" {
#include <libavutil/opt.h>
}

#include <algorithm>

namespace pixelmill {
namespace {

void set_clock(AVCodecContext& context, const AVCodec& codec, const VideoEncoderOptions& options) {
    context.framerate = to_libav(options.frame_rate);
    context.time_base = to_libav(options.time_base);
    if (const auto rates = abilities_of(codec).frame_rates; !rates.empty())
        context.framerate = std::ranges::min(
            rates, {}, [&](AVRational rate) { return std::abs(av_q2d(rate) - options.frame_rate.value()); });
    if (one_of(codec.id,
               {AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_THEORA, AV_CODEC_ID_DVVIDEO}))
        context.time_base = av_inv_q(context.framerate);
    else if (codec.id == AV_CODEC_ID_MPEG4 && context.time_base.den > 0xFFFF)
        context.time_base = {1, 60'000};
}

void require_values(const Encoding& encoding, const Tags& settings) {
    const OwnedCodec trial(allocated(avcodec_alloc_context3(encoding.codec)));
    const LibavErrors errors;
    for (const auto& [key, value] : settings)
        if (const int result = av_opt_set(trial.get(), key.c_str(), value.c_str(), AV_OPT_SEARCH_CHILDREN);
            result < 0 && result != AVERROR_OPTION_NOT_FOUND)
            throw UsageError("the encoder {} cannot take {}={}: {}", encoding.codec->name, key, value,
                             errors.explain(result));
}

Encoder open_video_encoder(const Encoding& encoding, const VideoFormat& format, AVPixelFormat pixels,
                           const VideoEncoderOptions& options) {
    OwnedCodec context(allocated(avcodec_alloc_context3(encoding.codec)));
    context->width = format.size.width;
    context->height = format.size.height;
    context->pix_fmt = pixels;
    context->sample_aspect_ratio = to_libav(format.sample_aspect);
    context->thread_count = options.threads;
    tag_colour(*context, format.colour);
    context->chroma_sample_location = chroma_location_of(format);
    set_clock(*context, *encoding.codec, options);
    context->field_order = AV_FIELD_PROGRESSIVE;
    if (format.field_order != FieldOrder::progressive) {
        context->field_order = format.field_order == FieldOrder::top_first ? AV_FIELD_TT : AV_FIELD_BB;
        context->flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
    }
    Tags settings = encoding.settings(format, options.frame_rate.value());
    require_values(encoding, settings);
    prepare_uploads(*context);

    if (options.threads > 0 && settings.contains("x265-params")) // It makes a pool of its own.
        settings["x265-params"].insert(0, fmt::format("pools={}:", options.threads));
    try {
        return {std::move(context), settings, *encoding.container, options.output};
    } catch (const Error& error) {
        if (encoding.options.empty() || encoding.in_hardware())
            throw;
        throw UsageError("{}; check its options", error.what());
    }
}

} // namespace

void VideoEncoder::validate_options(const Encoding& encoding) {
    const VideoFormat sample = encoding.fit({.size = {352, 288}});
    const VideoEncoderOptions options{.output = encoding.codec->name, .threads = 1};
    if (encoding.in_hardware())
        require_values(encoding, encoding.settings(sample, options.frame_rate.value()));
    else
        open_video_encoder(encoding, sample, encoding.pixels_for(sample), options);
}

VideoEncoder::VideoEncoder(const Encoding& encoding, const VideoFormat& format,
                           const VideoEncoderOptions& options)
    : format_(format), pixels_(encoding.pixels_for(format)),
      encoder_(open_video_encoder(encoding, format, pixels_, options)), palettes_(options.threads) {
    if (!lacks_parameter_sets(encoder_.context()))
        return;
    // Muxers need the parameter sets before the first frame, so a second encoder makes them from a blank
    // frame.
    Encoder second = open_video_encoder(encoding, format, pixels_, options);
    const Frame blank = FramePool().make(format);
    std::memset(blank.planes[0].data, 0, packed_bytes(format));
    const OwnedFrame converted = convert(blank, second.context());
    converted->pts = 0;
    std::string stream;
    for (const AVFrame* frame : std::array<const AVFrame*, 2>{converted.get(), nullptr})
        for (const OwnedPacket& packet : second.encode(frame))
            stream += bytes_of(*packet);
    adopt_parameter_sets(encoder_.context(), stream);
}

Track VideoEncoder::track() const {
    Track track = encoder_.track();
    add_picture_tags(track, format_);
    return track;
}

OwnedFrame VideoEncoder::convert(const Frame& frame, const AVCodecContext& context) {
    OwnedFrame exported = export_frame(frame);
    set_field_order(*exported, format_.field_order);
    if (pixels_ == AV_PIX_FMT_PAL8 && exported->format != pixels_)
        return exported; // It has yet to go through `palettes_`.
    // Libraries and raw formats copy rows as they find them. libav's own encoders want them aligned and
    // padded.
    const bool copies = context.codec->wrapper_name ||
                        one_of(context.codec_id, {AV_CODEC_ID_RAWVIDEO, AV_CODEC_ID_WRAPPED_AVFRAME});
    if (exported->format != pixels_ || !copies)
        exported = repacker_.repack(*exported, pixels_);
    if (is_v4l2_encoder(*context.codec))
        return with_spare_rows(*exported);
    return context.hw_frames_ctx ? upload(*exported, context) : std::move(exported);
}

Packets VideoEncoder::encode(const Frame& frame, Keyframe keyframe) {
    const AVCodecContext& context = encoder_.context();
    OwnedFrame converted = convert(frame, context);
    converted->pts = last_pts_ = std::max(to_ticks(frame.properties.time, context.time_base), last_pts_ + 1);
    converted->pict_type = keyframe == Keyframe::now ? AV_PICTURE_TYPE_I : AV_PICTURE_TYPE_NONE;
    converted->quality = context.global_quality;
    durations_[last_pts_] = std::max<std::int64_t>(1, to_ticks(frame.properties.duration, context.time_base));
    ++frames_;
    if (pixels_ == AV_PIX_FMT_PAL8 && converted->format != pixels_)
        converted = palettes_.push(std::move(converted));
    return converted ? completed(encoder_.encode(converted.get())) : Packets();
}

Packets VideoEncoder::drain() {
    Packets packets;
    while (const OwnedFrame frame = palettes_.pop())
        std::ranges::move(encoder_.encode(frame.get()), std::back_inserter(packets));
    std::ranges::move(encoder_.encode(nullptr), std::back_inserter(packets));
    packets = completed(std::move(packets));
    // x265 takes the delay of its decoding times from the third frame, and without one uses uninitialised
    // memory. Fewer than three frames are never reordered, so they need no delay.
    if (frames_ < 3 && one_of(encoder_.context().codec->name, {"libx265"}))
        for (const OwnedPacket& packet : packets)
            packet->dts = packet->pts;
    return packets;
}

Packets VideoEncoder::completed(Packets packets) {
    if (is_v4l2_encoder(*encoder_.context().codec))
        packets = joiner_.join(std::move(packets), encoder_.context().codec_id);
    for (const OwnedPacket& packet : packets) {
        if (const auto duration = durations_.extract(packet->pts))
            packet->duration = duration.mapped();
        if (packet->dts == AV_NOPTS_VALUE)
            packet->dts = packet->pts;
    }
    return packets;
}

} // namespace pixelmill
