#include "media/live/live_encoding.hpp"

#include "media/output/container.hpp"
#include "media/output/video_encoder.hpp"
#include "media/wire_format.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

/// 6 Mb/s for 1080p at 30 frames a second.
constexpr double most_bits_per_pixel = 0.1;
constexpr double lowest_bit_rate_cap = 500'000;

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
    return {};
}

Tags bit_rate_options(const Encoding& encoding, const std::string& cap) {
    const auto given = [&](const char* key) { return encoding.options.contains(key); };
    if (encoding.lossless() || codec_is(encoding.codec->id, AV_CODEC_PROP_INTRA_ONLY) ||
        std::ranges::any_of(std::array{"b", "q", "qp", "maxrate", "global_quality"}, given))
        return {};
    if (!std::string_view(encoding.codec->name).starts_with("libx26"))
        return {{"b", cap}};
    return {{"crf", "23"}, {"maxrate", cap}, {"bufsize", cap}};
}

} // namespace

void LiveEncoding::require_fit_for(const std::string& format) const {
    const AVCodec& encoder = *Encoding::choose(codec, options, find_container(format, {})).codec;
    // Only the encoder knows which values it takes. A device may be absent now and there later.
    if (!options.empty() && !(encoder.capabilities & AV_CODEC_CAP_HARDWARE)) {
        const VideoFormat sample = fit({.size = {352, 288}});
        const VideoEncoder trial(tuned_for(sample.size, 25), sample, {.output = format, .threads = 1});
    }
}

VideoFormat LiveEncoding::fit(const VideoFormat& offered) const {
    // Raw video in NUT or Y4M has no colour tags, and neither has the frames format.
    VideoFormat format = wire::sent_as(offered, "YU12");
    format.field_order = FieldOrder::progressive;
    const Encoding encoding = shared_encoding(*this);
    const bool raw = one_of(encoding.codec->id, {AV_CODEC_ID_RAWVIDEO, AV_CODEC_ID_WRAPPED_AVFRAME});
    return encoding.fit(!raw && (encoding.lossless() || options.contains("pix_fmt")) ? offered : format);
}

Encoding LiveEncoding::tuned_for(Size size, double rate) const {
    Encoding encoding = shared_encoding(*this);
    const double cap =
        std::max(lowest_bit_rate_cap, static_cast<double>(size.area()) * rate * most_bits_per_pixel);
    encoding.options.merge(bit_rate_options(encoding, std::to_string(std::lround(std::min(cap, 2e8)))));
    encoding.options.merge(low_delay_options(encoding.codec->name));
    encoding.options.try_emplace("bf", "0");
    if (!codec_is(encoding.codec->id, AV_CODEC_PROP_INTRA_ONLY))
        encoding.options.try_emplace(
            "g", std::to_string(std::lround(rate * to_seconds(live_keyframe_interval)) + 1));
    return encoding;
}

} // namespace pixelmill
