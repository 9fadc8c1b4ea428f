#include "av/output/live_encoding.hpp"

#include "av/output/container.hpp"
#include "av/output/rate_control.hpp"
#include "av/output/video_encoder.hpp"
#include "av/wire_format.hpp"

#include <cmath>

namespace pixelmill {
namespace {

/// 6 Mb/s for 1080p at 30 frames a second.
constexpr double most_bits_per_pixel = 0.1;

/// Matroska holds any codec, and wants its headers apart, from where every muxer can take them.
Encoding shared_encoding(const LiveEncoding& live) {
    const char* container = live.codec == "wrapped_avframe" ? "yuv4mpegpipe" : "matroska";
    return Encoding::choose(live.codec, live.options, find_container(container, {}));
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

Tags bit_rate_options(const Encoding& encoding, const std::string& cap) {
    if (encoding.lossless() || codec_is(encoding.codec->id, AV_CODEC_PROP_INTRA_ONLY) ||
        sets_quantiser_or_bit_rate(*encoding.codec, encoding.options) || encoding.options.contains("maxrate"))
        return {};
    if (!std::string_view(encoding.codec->name).starts_with("libx26"))
        return {{"b", cap}};
    return {{"crf", "23"}, {"maxrate", cap}, {"bufsize", cap}};
}

} // namespace

void LiveEncoding::require_fit_for(const std::string& format) const {
    Encoding::choose(codec, options, find_container(format, {}));
    const Encoding encoding = tuned_for({352, 288}, 25);
    if (!options.empty())
        VideoEncoder::require_valid_options(encoding);
}

VideoFormat LiveEncoding::fit(const VideoFormat& offered) const {
    // Raw video in NUT or Y4M has no colour tags, and neither has the frames format.
    VideoFormat format = wire::sent_as(offered, "YU12");
    format.field_order = FieldOrder::progressive;
    if (webcam)
        format.colour.matrix = Matrix::bt601;
    const Encoding encoding = shared_encoding(*this);
    const bool raw = one_of(encoding.codec->id, {AV_CODEC_ID_RAWVIDEO, AV_CODEC_ID_WRAPPED_AVFRAME});
    return encoding.fit(!raw && (encoding.lossless() || options.contains("pix_fmt")) ? offered : format);
}

Encoding LiveEncoding::tuned_for(Size size, double rate) const {
    Encoding encoding = shared_encoding(*this);
    encoding.options.merge(bit_rate_options(encoding, bit_rate_for(size, rate, most_bits_per_pixel)));
    encoding.options.merge(low_delay_options(encoding.codec->name));
    encoding.options.try_emplace("bf", "0");
    if (!codec_is(encoding.codec->id, AV_CODEC_PROP_INTRA_ONLY))
        encoding.options.try_emplace(
            "g", std::to_string(std::lround(rate * to_seconds(live_keyframe_interval)) + 1));
    return encoding;
}

} // namespace pixelmill
