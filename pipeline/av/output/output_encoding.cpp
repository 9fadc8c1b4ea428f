#include "av/output/output_encoding.hpp"

#include "av/output/container.hpp"
#include "av/output/video_encoder.hpp"
#include "av/pixel_layout.hpp"
#include "av/url.hpp"
#include "av/wire_format.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

/// 6 Mb/s for 1080p at 30 frames a second.
constexpr double most_live_bits_per_pixel = 0.1;

std::optional<PixelFormat> stated_pixels(const SourceInfo& source) {
    return source.container_info
               ? layout_of(static_cast<AVPixelFormat>(source.container_info->video.codec->format))
               : std::nullopt;
}

/// Hardware decoders interleave the chroma planes. The output gets the planar format of the source's
/// bitstream.
VideoFormat with_stated_pixels(VideoFormat format, std::optional<PixelFormat> stated) {
    const PixelFormat& own = format.pixels;
    if (stated && own.plane_count() == 2 &&
        *stated == pixels::planar_yuv(own.depth, own.chroma_shift_x, own.chroma_shift_y))
        format.pixels = *stated;
    return format;
}

/// Keyframes cost many bits, so a segment gets no more of them than it would in one pass over the file.
std::size_t keyframe_distance(std::size_t frames) {
    constexpr std::size_t usual = 250;
    const std::size_t keyframes = std::max<std::size_t>(1, frames / usual);
    return std::max(usual, (frames + keyframes - 1) / keyframes);
}

Tags low_delay_options(std::string_view codec) {
    if (codec.starts_with("libx26"))
        return {{"tune", "zerolatency"}, {"forced-idr", "1"}};
    if (codec.starts_with("libvpx") || codec == "libaom-av1")
        return {{"deadline", "realtime"}, {"usage", "realtime"}, {"cpu-used", "8"}, {"lag-in-frames", "0"}};
    if (codec.ends_with("_nvenc"))
        return {{"tune", "ll"}, {"delay", "0"}, {"forced-idr", "1"}};
    if (codec.ends_with("_qsv"))
        return {{"async_depth", "1"}, {"forced_idr", "1"}};
    if (codec.ends_with("_vaapi"))
        return {{"async_depth", "1"}};
    return {};
}

Tags capped_bit_rate_options(const Encoding& encoding, const std::string& cap) {
    if (encoding.lossless() || codec_is(encoding.codec->id, AV_CODEC_PROP_INTRA_ONLY) ||
        sets_quantiser_or_bit_rate(*encoding.codec, encoding.options) || encoding.options.contains("maxrate"))
        return {};
    if (!std::string_view(encoding.codec->name).starts_with("libx26"))
        return {{"b", cap}};
    return {{"crf", "23"}, {"maxrate", cap}, {"bufsize", cap}};
}

} // namespace

OutputEncoding::OutputEncoding(const OutputOptions& options, const AVOutputFormat& container,
                               const SourceInfo& source, bool square_pixels)
    : settings_{.codec = options.codec,
                .options = options.encoder_options,
                .webcam = is_v4l2(container.name),
                .square_pixels = square_pixels},
      name_(shown_location(options.location)), container_(container), frame_rate_(source.frame_rate),
      time_base_(source.time_base), source_pixels_(stated_pixels(source)) {
    if (!settings_.codec.empty())
        std::ignore = choose_encoder();
}

// A live stream is encoded as if for Matroska. That holds any codec, and asks the encoder for its headers
// apart from the packets, which is how every other muxer can take them too.
OutputEncoding::OutputEncoding(EncodingSettings settings, std::string name)
    : settings_(std::move(settings)), name_(std::move(name)),
      container_(find_container(settings_.codec == "wrapped_avframe" ? "yuv4mpegpipe" : "matroska", {})) {}

void OutputEncoding::validate_for(const std::string& format) const {
    Encoding::choose(settings_.codec, settings_.options, find_container(format, {}));
    if (!settings_.options.empty())
        VideoEncoder::validate_options(encoding({352, 288}, 25));
}

Encoding OutputEncoding::choose_encoder() const {
    return Encoding::choose(settings_.codec, settings_.options, container_, first_offered_);
}

VideoFormat OutputEncoding::fit(const VideoFormat& offered) const {
    const Encoding chosen = choose_encoder();
    if (settings_.profile == OutputProfile::file && !settings_.webcam)
        return chosen.fit(with_stated_pixels(offered, source_pixels_));

    // Raw video has no colour tags, so live outputs get the colours that readers assume, as the frames format
    // does.
    VideoFormat plain = wire::sent_as(offered, "YU12");
    plain.field_order = FieldOrder::progressive;
    if (settings_.webcam)
        plain.colour.matrix = Matrix::bt601;
    const bool raw = one_of(chosen.codec->id, {AV_CODEC_ID_RAWVIDEO, AV_CODEC_ID_WRAPPED_AVFRAME});
    return chosen.fit(!raw && (chosen.lossless() || settings_.options.contains("pix_fmt")) ? offered : plain);
}

VideoFormat OutputEncoding::accept(const VideoFormat& offered) {
    const std::scoped_lock lock(mutex_);
    if (settings_.profile == OutputProfile::live)
        return held_ ? *held_ : fit(offered);

    if (!held_) {
        first_offered_ = settings_.square_pixels ? offered.in_square_pixels() : offered;
        held_ = fit(first_offered_);
        if (const Size size = first_offered_.size; held_->size != size)
            spdlog::info(
                "{}: {} needs an even size, so the last row and column are repeated: {}x{} becomes {}x{}",
                name_, choose_encoder().codec->name, size.width, size.height, held_->size.width,
                held_->size.height);
    }
    VideoFormat format = *held_;
    if (offered.field_order != format.field_order || offered.size.height != format.size.height)
        format.field_order = FieldOrder::progressive;
    return format;
}

void OutputEncoding::hold(std::optional<VideoFormat> format) {
    const std::scoped_lock lock(mutex_);
    held_ = std::move(format);
}

Encoding OutputEncoding::encoding(Size size, double frame_rate) const {
    Encoding chosen = choose_encoder();
    if (settings_.profile == OutputProfile::file)
        return chosen;
    Tags& options = chosen.options;
    options.merge(capped_bit_rate_options(chosen, bit_rate_for(size, frame_rate, most_live_bits_per_pixel)));
    options.merge(low_delay_options(chosen.codec->name));
    options.try_emplace("bf", "0");
    if (!codec_is(chosen.codec->id, AV_CODEC_PROP_INTRA_ONLY))
        options.try_emplace("g",
                            std::to_string(std::lround(frame_rate * to_seconds(live_keyframe_interval)) + 1));
    return chosen;
}

VideoEncoder OutputEncoding::open_encoder(int threads, std::optional<std::size_t> frames) const {
    Encoding chosen = encoding();
    if (frames && std::string_view(chosen.codec->name).starts_with("libx26"))
        chosen.options.try_emplace("g", std::to_string(keyframe_distance(*frames)));
    return {chosen,
            held_.value(),
            {.output = name_, .frame_rate = frame_rate_, .time_base = time_base_, .threads = threads}};
}

} // namespace pixelmill
