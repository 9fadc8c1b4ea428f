#include "av/output/encoding.hpp"

#include "av/hdr_metadata.hpp"
#include "av/output/container.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

extern "C" {
#include <libavutil/opt.h>
}

#include <algorithm>

namespace pixelmill {
namespace {

/// 12 Mb/s for 1080p at 30 frames a second.
constexpr double default_bits_per_pixel = 0.2;

struct EncoderDefaults {
    Tags quality; ///< Left out when the user states a quality or a bit rate in any way.
    Tags other;
};

EncoderDefaults defaults_of(const AVCodec& codec) {
    const std::string_view name = codec.name;
    if (name.starts_with("libx26"))
        return {{{"crf", "18"}}, {{"preset", "veryfast"}}};
    if (name == "libvpx-vp9")
        return {{{"crf", "22"}, {"b", "0"}}, {{"cpu-used", "5"}, {"row-mt", "1"}}};
    if (name == "libvpx")
        return {{{"crf", "8"}, {"b", "40M"}}, {{"cpu-used", "4"}, {"auto-alt-ref", "0"}}};
    if (name == "libaom-av1")
        return {{{"crf", "22"}, {"b", "0"}}, {{"cpu-used", "8"}, {"row-mt", "1"}}};
    if (name == "libsvtav1")
        return {{{"crf", "24"}}, {{"preset", "9"}}};
    if (name.starts_with("libwebp"))
        return {{{"quality", "92"}}};
    if (name == "libtheora")
        return {{{"q", "8"}}};
    if (name == "dnxhd")
        return {{{"profile", "dnxhr_hq"}}};
    if (name == "ffv1")
        return {{}, {{"g", "1"}}};
    if (name.ends_with("_nvenc"))
        return {{{"cq", "21"}, {"b", "0"}}};
    if (one_of(name, {"mjpeg", "mpeg1video", "mpeg2video", "mpeg4", "msmpeg4", "wmv2", "flv", "h263"}))
        return {{{"q", "2"}}, {{"qmin", "1"}}};
    return {};
}

const AVCodec* default_encoder(const AVOutputFormat& container, const VideoFormat& offered,
                               const Tags& options) {
    // ProRes 4444 keeps the alpha. But a user who gives options means them for the usual encoder.
    if (const AVCodec* prores = avcodec_find_encoder_by_name("prores_ks");
        prores && offered.pixels.has_alpha() && options.empty() && one_of(container.name, {"mov"}))
        return prores;
    const bool modern =
        is_quicktime(container) || one_of(container.name, {"matroska", "mpegts", "hls", "nut"});
    if (const AVCodec* hevc = avcodec_find_encoder_by_name("libx265");
        hevc && modern && offered.pixels.depth > 8 && holds_video(container, AV_CODEC_ID_HEVC))
        return hevc;
    if (const AVCodec* h264 = avcodec_find_encoder_by_name("libx264");
        h264 && (modern || one_of(container.name, {"avi", "flv", "rtsp", "rtp", "rtp_mpegts"})))
        return h264;
    return avcodec_find_encoder(container.video_codec);
}

const AVCodec* named_encoder(const std::string& name) {
    if (const AVCodec* codec = avcodec_find_encoder_by_name(name.c_str()))
        return codec;
    const AVCodecDescriptor* family = avcodec_descriptor_get_by_name(name.c_str());
    return family ? avcodec_find_encoder(family->id) : nullptr;
}

std::vector<std::string> video_encoder_names() {
    std::vector<std::string> names;
    void* position = nullptr;
    while (const AVCodec* codec = av_codec_iterate(&position))
        if (av_codec_is_encoder(codec) && codec->type == AVMEDIA_TYPE_VIDEO)
            names.emplace_back(codec->name);
    return names;
}

void require_options(const AVCodec& codec, const Tags& options) {
    std::vector<std::string> known{"pix_fmt", "q"};
    for (const AVClass* type : {avcodec_get_class(), codec.priv_class})
        for (const AVOption* option = nullptr; type && (option = av_opt_next(&type, option));)
            if (option->type != AV_OPT_TYPE_CONST && option->flags & AV_OPT_FLAG_ENCODING_PARAM)
                known.emplace_back(option->name);
    for (const auto& [key, value] : options)
        if (std::ranges::find(known, key) == known.end())
            throw UsageError("the encoder {} has no option '{}'{}", codec.name, key, suggestion(key, known));
    if (options.contains("q"))
        constant_quantiser(codec, options.at("q"));
}

} // namespace

Encoding Encoding::choose(const std::string& name, Tags options, const AVOutputFormat& container,
                          const VideoFormat& offered) {
    const AVCodec* codec = name.empty() ? default_encoder(container, offered, options) : named_encoder(name);
    if (!codec && name.empty())
        throw UsageError("this FFmpeg has no default encoder for {}; name one", container.name);
    if (!codec || codec->type != AVMEDIA_TYPE_VIDEO)
        throw UsageError("unknown video encoder '{}'{}", name, suggestion(name, video_encoder_names()));
    if (!holds_video(container, codec->id))
        throw UsageError("the format {} cannot hold {}; Matroska (.mkv) can", container.name,
                         avcodec_get_name(codec->id));
    require_options(*codec, options);
    return {.codec = codec, .container = &container, .options = std::move(options)};
}

bool Encoding::lossless() const {
    const auto value = [&](const char* key) { return options.contains(key) ? options.at(key) : ""; };
    if (std::string_view(codec->name).starts_with("libx264"))
        return value("q") == "0" || value("qp") == "0" || value("crf") == "0";
    return always_lossless(codec->id) || codec->id == AV_CODEC_ID_JPEGLS ||
           one_of(value("lossless"), {"1", "true"}) ||
           value("x265-params").find("lossless=1") != std::string::npos;
}

bool Encoding::in_hardware() const {
    return codec->capabilities & (AV_CODEC_CAP_HARDWARE | AV_CODEC_CAP_HYBRID);
}

Tags Encoding::settings(const VideoFormat& format, double frame_rate) const {
    Tags result = options;
    EncoderDefaults defaults = defaults_of(*codec);
    if (defaults.quality.empty() && needs_bit_rate(*codec))
        defaults.quality["b"] = options.contains("maxrate")
                                    ? options.at("maxrate")
                                    : bit_rate_for(format.size, frame_rate, default_bits_per_pixel);
    if (!sets_quantiser_or_bit_rate(*codec, options) && !options.contains("crf") && !options.contains("cq") &&
        !lossless())
        result.merge(defaults.quality);
    result.merge(defaults.other);

    result.erase("pix_fmt");
    if (const auto q = result.extract("q")) {
        Tags quantiser = constant_quantiser(*codec, q.mapped());
        result.merge(quantiser);
        if (quantiser.contains("flags")) // The user has given flags too.
            result["flags"] += quantiser["flags"];
    }
    if (one_of(codec->name, {"libx265"})) {
        std::string& parameters = result["x265-params"];
        parameters = "log-level=error:info=0" + x265_hdr_parameters(format.colour) +
                     (parameters.empty() ? "" : ":") + parameters;
    }
    return result;
}

} // namespace pixelmill
