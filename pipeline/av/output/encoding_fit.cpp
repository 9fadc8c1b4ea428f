// The pixels, colours, size and scan that an encoder is given.
#include "av/hardware/hardware.hpp"
#include "av/libav_versions.hpp"
#include "av/output/container.hpp"
#include "av/output/encoding.hpp"
#include "av/pixel_layout.hpp"
#include "core/error.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
}

#include <algorithm>

namespace pixelmill {
namespace {

/// The formats in host memory that an encoder takes. Empty if it takes any.
std::vector<AVPixelFormat> host_formats(const AVCodec& codec) {
    const auto listed = abilities_of(codec).pixel_formats;
    std::vector<AVPixelFormat> formats(listed.begin(), listed.end());
    std::erase_if(formats, [&](AVPixelFormat format) {
        if (codec.id == AV_CODEC_ID_MJPEG && !codec.wrapper_name)
            return !is_jpeg_format(format);
        if (codec.id == AV_CODEC_ID_WEBP) // Its YUV has no tags. From RGB the encoder gets it right.
            return format != AV_PIX_FMT_RGB32;
        return (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_HWACCEL) != 0 || is_jpeg_format(format);
    });
    if (formats.empty() && !listed.empty())
        return {AV_PIX_FMT_NV12, AV_PIX_FMT_P010LE}; // Frames in these formats are uploaded to it.
    return formats;
}

/// The format of the list that loses least of `wanted`.
AVPixelFormat nearest_of(std::vector<AVPixelFormat> formats, const PixelFormat& wanted) {
    const AVPixelFormat own = libav_format(wanted);
    if (formats.empty() && own != AV_PIX_FMT_NONE)
        return own;
    for (const AVPixelFormat format : formats)
        if (layout_of(nearest_with_layout(format)) == wanted && (layout_of(format) || formats.size() == 1))
            return format;
    if (formats.empty())
        formats = {AV_PIX_FMT_YUVA444P16LE, AV_PIX_FMT_RGBA64LE};
    if (formats.size() > 1) // These need a palette or dither, which swscale makes badly.
        std::erase_if(formats, [](AVPixelFormat format) {
            return format == AV_PIX_FMT_PAL8 || av_pix_fmt_desc_get(format)->comp[0].depth < 8;
        });
    formats.push_back(AV_PIX_FMT_NONE);
    return avcodec_find_best_pix_fmt_of_list(
        formats.data(), own != AV_PIX_FMT_NONE ? own : AV_PIX_FMT_YUVA444P16LE, wanted.has_alpha(), nullptr);
}

/// Picture files have no tags for a matrix or for HDR.
bool writes_pictures(const Encoding& encoding) {
    return one_of(encoding.container->name, {"image2pipe", "apng"});
}

PixelFormat wanted_pixels(const Encoding& encoding, const VideoFormat& offered) {
    const PixelFormat& own = offered.pixels;
    const AVCodecID codec = encoding.codec->id;
    if (one_of(encoding.container->name, {"yuv4mpegpipe"})) {
        const bool yuv = own.model == PixelFormat::Model::yuv;
        return pixels::planar_yuv(own.depth, yuv ? own.chroma_shift_x : 0, yuv ? own.chroma_shift_y : 0);
    }
    if (encoding.in_hardware()) {
        // These encoders list formats that few devices take, or none at all.
        const bool takes_10_bits = one_of(codec, {AV_CODEC_ID_HEVC, AV_CODEC_ID_VP9, AV_CODEC_ID_AV1}) &&
                                   !is_v4l2_encoder(*encoding.codec);
        return pixels::planar_yuv(own.depth > 8 && takes_10_bits ? 10 : 8, 1, 1);
    }
    if (codec == AV_CODEC_ID_DNXHD) {
        const std::string profile =
            encoding.options.contains("profile") ? encoding.options.at("profile") : "";
        return pixels::planar_yuv(one_of(profile, {"dnxhr_hqx", "dnxhr_444"}) ? 10 : 8,
                                  profile != "dnxhr_444", 0);
    }
    if (writes_pictures(encoding) && own.model == PixelFormat::Model::yuv && codec != AV_CODEC_ID_MJPEG)
        return own.has_alpha() ? (own.depth > 8 ? pixels::rgba16 : pixels::rgba8)
                               : layout_of(own.depth > 8 ? AV_PIX_FMT_RGB48LE : AV_PIX_FMT_RGB24).value();
    if (encoding.lossless() || (codec_is(codec, AV_CODEC_PROP_INTRA_ONLY) && codec != AV_CODEC_ID_MJPEG))
        return own;
    if (codec == AV_CODEC_ID_MJPEG && !one_of(encoding.container->name, {"rtsp", "rtp"}))
        return own.model == PixelFormat::Model::rgb ? pixels::planar_yuv(8, 0, 0) : own;
    if (own.has_alpha() && is_matroska(*encoding.container) &&
        one_of(codec, {AV_CODEC_ID_VP8, AV_CODEC_ID_VP9}))
        return pixels::yuv420.with_alpha();
    return pixels::planar_yuv(own.depth > 8 ? 10 : 8, 1, 1);
}

/// Where the output cannot tag its colours, they are converted to those that players assume.
void fit_colour(const Encoding& encoding, VideoFormat& format) {
    const AVCodecID codec = encoding.codec->id;
    Colour& colour = format.colour;
    if (writes_pictures(encoding))
        colour = colour.tone_mapped();
    if (format.pixels.model != PixelFormat::Model::yuv) {
        colour.full_range |= codec_is(codec, AV_CODEC_PROP_INTRA_ONLY) && !is_matroska(*encoding.container) &&
                             (!encoding.lossless() || writes_pictures(encoding));
    } else if (one_of(codec, {AV_CODEC_ID_MJPEG, AV_CODEC_ID_LJPEG, AV_CODEC_ID_VP8, AV_CODEC_ID_THEORA})) {
        colour.matrix = Matrix::bt470bg;
        colour.full_range = one_of(codec, {AV_CODEC_ID_MJPEG, AV_CODEC_ID_LJPEG});
    } else if (!encoding.lossless() &&
               !one_of(codec, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_AV1, AV_CODEC_ID_VP9})) {
        colour.full_range = false;
        if (!one_of(codec, {AV_CODEC_ID_PRORES, AV_CODEC_ID_MPEG2VIDEO}))
            colour.matrix = codec == AV_CODEC_ID_DNXHD ? Matrix::bt709 : customary_matrix(format.size);
    }
}

/// HDR that was recorded with 8 bits stays HDR with 8 bits, if the output can tag it.
bool keeps_8_bit_hdr(const Encoding& encoding, const VideoFormat& offered, const PixelFormat& written) {
    return offered.colour.hdr() && offered.pixels.depth == 8 && written.model == offered.pixels.model &&
           (encoding.lossless() || one_of(encoding.codec->id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC,
                                                               AV_CODEC_ID_AV1, AV_CODEC_ID_VP9}));
}

/// Keeps the picture's chroma siting if the output can tag it or is lossless. Otherwise it is the codec's
/// usual one.
ChromaSiting siting_for(const Encoding& encoding, const VideoFormat& format) {
    const AVCodecID codec = encoding.codec->id;
    if (format.pixels.subsampled() && one_of(codec, {AV_CODEC_ID_MJPEG, AV_CODEC_ID_MPEG1VIDEO,
                                                     AV_CODEC_ID_H261, AV_CODEC_ID_H263, AV_CODEC_ID_THEORA}))
        return ChromaSiting::centre;
    // These bitstreams have a tag for 4:2:0 alone.
    const bool tagged =
        one_of(encoding.codec->name, {"libx264", "libx265"})
            ? format.pixels.chroma_shift_y != 0
            : is_matroska(*encoding.container) && one_of(codec, {AV_CODEC_ID_VP8, AV_CODEC_ID_VP9});
    return tagged || encoding.lossless() ? format.chroma_siting : ChromaSiting::left;
}

/// Whether a lossless encoder can be given the frames as they were decoded.
bool takes_original(const Encoding& encoding, const std::vector<AVPixelFormat>& formats,
                    const VideoFormat& offered) {
    if (!offered.original_pixels || !encoding.lossless())
        return false;
    if (formats.empty()) // Only these can name every layout of raw video.
        return one_of(encoding.container->name, {"nut", "rawvideo"});
    return std::ranges::count(formats, *offered.original_pixels) > 0;
}

bool takes_odd_sizes(const AVCodec& codec) {
    return one_of(codec.name, {"libvpx", "libvpx-vp9", "libaom-av1", "librav1e", "ffv1", "mjpeg", "mpeg4",
                               "rawvideo", "wrapped_avframe", "jpeg2000", "tiff", "libtheora"});
}

bool keeps_fields(const Encoding& encoding, Size size) {
    const std::string_view name = encoding.codec->name;
    if (name == "libx264")
        return size.height % 4 == 0;
    if (one_of(name, {"mpeg2video", "mpeg4", "prores", "prores_aw", "prores_ks", "dvvideo", "ffv1"}))
        return true;
    return always_lossless(encoding.codec->id) && encoding.codec->id != AV_CODEC_ID_PNG &&
           one_of(encoding.container->name, {"matroska", "mov", "yuv4mpegpipe", "rawvideo"});
}

} // namespace

AVPixelFormat Encoding::pixels_for(const VideoFormat& format) const {
    const std::vector<AVPixelFormat> formats = host_formats(*codec);
    if (const auto named = options.find("pix_fmt"); named != options.end()) {
        const AVPixelFormat pixels = av_get_pix_fmt(named->second.c_str());
        const auto listed = abilities_of(*codec).pixel_formats;
        if (pixels == AV_PIX_FMT_NONE || av_pix_fmt_desc_get(pixels)->flags & AV_PIX_FMT_FLAG_HWACCEL ||
            !(formats.empty() || std::ranges::count(formats, pixels) || std::ranges::count(listed, pixels)))
            throw UsageError("the encoder {} does not take the pixel format '{}'", codec->name,
                             named->second);
        return pixels;
    }
    if (takes_original(*this, formats, format))
        return static_cast<AVPixelFormat>(format.original_pixels.value());
    if (codec->id == AV_CODEC_ID_GIF)
        return AV_PIX_FMT_PAL8;
    return nearest_of(formats, wanted_pixels(*this, format));
}

VideoFormat Encoding::fit(const VideoFormat& offered) const {
    const AVPixelFormat pixels = pixels_for(offered);
    VideoFormat format = offered;
    if (offered.original_pixels != pixels)
        format = offered.stored_as(
            layout_of(pixels == AV_PIX_FMT_PAL8 ? AV_PIX_FMT_RGB32 : nearest_with_layout(pixels)).value());
    if (keeps_8_bit_hdr(*this, offered, format.pixels))
        format.colour = offered.colour;
    fit_colour(*this, format);
    format.chroma_siting = siting_for(*this, format);
    if (!is_matroska(*container) && !one_of(container->name, {"mp4", "mov"}))
        format.spatial = {};
    format.colour.full_range |= is_jpeg_format(pixels);

    const bool odd = (format.size.width & format.pixels.chroma_shift_x) != 0 ||
                     (format.size.height & format.pixels.chroma_shift_y) != 0;
    if (odd && !takes_odd_sizes(*codec))
        format.size = {FFALIGN(format.size.width, 2), FFALIGN(format.size.height, 2)};
    if (!keeps_fields(*this, format.size))
        format.field_order = FieldOrder::progressive;
    return format;
}

} // namespace pixelmill
