#include "av/pixel_layout.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
}

namespace pixelmill {
namespace {

PixelFormat::Model model_of(const AVPixFmtDescriptor& descriptor) {
    if (descriptor.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL) ||
        std::string_view(descriptor.name).starts_with("xyz"))
        return PixelFormat::Model::rgb;
    return descriptor.nb_components <= 2 ? PixelFormat::Model::grey : PixelFormat::Model::yuv;
}

} // namespace

std::optional<PixelFormat> layout_of(AVPixelFormat format) {
    constexpr auto foreign = AV_PIX_FMT_FLAG_BE | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM |
                             AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_BAYER | AV_PIX_FMT_FLAG_FLOAT;
    const AVPixFmtDescriptor* descriptor = av_pix_fmt_desc_get(format);
    if (!descriptor || descriptor->flags & foreign || format == AV_PIX_FMT_XYZ12LE ||
        descriptor->log2_chroma_w > 1 || descriptor->log2_chroma_h > 1)
        return std::nullopt;

    PixelFormat layout{.model = model_of(*descriptor),
                       .depth = descriptor->comp[0].depth,
                       .shift = descriptor->comp[0].shift,
                       .chroma_shift_x = descriptor->log2_chroma_w,
                       .chroma_shift_y = descriptor->log2_chroma_h};
    if (layout.depth < 8 || layout.depth > 16)
        return std::nullopt;
    const int bytes = layout.sample_bytes();
    for (int i = 0; i < descriptor->nb_components; ++i) {
        const AVComponentDescriptor& part = descriptor->comp[i];
        if (part.depth != layout.depth || part.shift != layout.shift || part.step % bytes != 0 ||
            part.offset % bytes != 0)
            return std::nullopt;
        const bool grey_alpha = layout.model == PixelFormat::Model::grey && i == 1;
        layout.channels[grey_alpha ? 3 : i] = {part.plane, part.step / bytes, part.offset / bytes};
    }
    return layout;
}

AVPixelFormat libav_format(const PixelFormat& layout) {
    for (const AVPixFmtDescriptor* next = nullptr; (next = av_pix_fmt_desc_next(next));) {
        const AVPixelFormat format = av_pix_fmt_desc_get_id(next);
        if (!is_jpeg_format(format) && layout_of(format) == layout)
            return format;
    }
    return AV_PIX_FMT_NONE;
}

AVPixelFormat nearest_with_layout(AVPixelFormat format) {
    if (layout_of(format))
        return format;
    if (const AVPixelFormat swapped = av_pix_fmt_swap_endianness(format); layout_of(swapped))
        return swapped;

    const AVPixFmtDescriptor& descriptor = *av_pix_fmt_desc_get(format);
    const bool deep = descriptor.comp[0].depth > 8;
    const bool alpha = descriptor.flags & (AV_PIX_FMT_FLAG_ALPHA | AV_PIX_FMT_FLAG_PAL);
    const PixelFormat::Model model = model_of(descriptor);
    if (model == PixelFormat::Model::yuv)
        return deep ? AV_PIX_FMT_YUV444P16LE : AV_PIX_FMT_YUV422P;
    if (alpha)
        return deep ? AV_PIX_FMT_RGBA64LE : AV_PIX_FMT_RGBA;
    if (model == PixelFormat::Model::grey)
        return deep ? AV_PIX_FMT_GRAY16LE : AV_PIX_FMT_GRAY8;
    return deep ? AV_PIX_FMT_RGB48LE : AV_PIX_FMT_RGB24;
}

bool is_jpeg_format(AVPixelFormat format) {
    const char* name = av_get_pix_fmt_name(format);
    return name && std::string_view(name).starts_with("yuvj");
}

AVPixelFormat without_implied_range(AVPixelFormat format) {
    if (!is_jpeg_format(format))
        return format;
    return av_get_pix_fmt(std::string(av_get_pix_fmt_name(format)).erase(3, 1).c_str());
}

} // namespace pixelmill
