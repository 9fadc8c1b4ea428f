#include "av/output/output_format.hpp"

#include "av/location.hpp"
#include "av/pixel_layout.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

/// Hardware decoders interleave the chroma. The source's own format is the one that its bitstream states.
VideoFormat as_stated(VideoFormat format, std::optional<PixelFormat> stated) {
    const PixelFormat& own = format.pixels;
    if (stated && own.plane_count() == 2 &&
        *stated == pixels::planar_yuv(own.depth, own.chroma_shift_x, own.chroma_shift_y))
        format.pixels = *stated;
    return format;
}

std::optional<PixelFormat> stated_pixels(const SourceInfo& source) {
    return source.container_info
               ? layout_of(static_cast<AVPixelFormat>(source.container_info->video.codec->format))
               : std::nullopt;
}

/// Keyframes are dear. With this distance, a part of a film has no more of them than it would in the whole.
std::size_t keyframe_distance(std::size_t frames) {
    constexpr std::size_t usual = 250;
    const std::size_t keyframes = std::max<std::size_t>(1, frames / usual);
    return std::max(usual, (frames + keyframes - 1) / keyframes);
}

} // namespace

OutputFormat::OutputFormat(const OutputOptions& options, const AVOutputFormat& container,
                           const SourceInfo& source, Aspect aspect)
    : output_(shown_location(options.location)), codec_(options.codec), options_(options.encoder_options),
      container_(container), frame_rate_(source.frame_rate), time_base_(source.time_base),
      stated_(stated_pixels(source)), aspect_(aspect) {
    if (!codec_.empty())
        Encoding::choose(codec_, options_, container);
}

void OutputFormat::settle(const VideoFormat& offered) {
    Encoding encoding = Encoding::choose(codec_, options_, container_, offered);
    format_ = encoding.fit(as_stated(offered, stated_));
    if (format_.size != offered.size)
        spdlog::info(
            "{}: {} needs an even size, so the last row and column are repeated: {}x{} becomes {}x{}",
            output_, encoding.codec->name, offered.size.width, offered.size.height, format_.size.width,
            format_.size.height);
    encoding_ = std::move(encoding);
}

VideoFormat OutputFormat::accept(const VideoFormat& offered) {
    const std::scoped_lock lock(mutex_);
    if (!encoding_)
        settle(aspect_ == Aspect::square ? offered.in_square_pixels() : offered);
    VideoFormat format = format_;
    if (offered.field_order != format.field_order || offered.size.height != format.size.height)
        format.field_order = FieldOrder::progressive;
    return format;
}

VideoEncoder OutputFormat::open_encoder(int threads, std::optional<std::size_t> frames) const {
    Encoding chosen = encoding();
    if (frames && std::string_view(chosen.codec->name).starts_with("libx26"))
        chosen.options.try_emplace("g", std::to_string(keyframe_distance(*frames)));
    return {chosen,
            format_,
            {.output = output_, .frame_rate = frame_rate_, .time_base = time_base_, .threads = threads}};
}

} // namespace pixelmill
