// The quantiser and bit rate options of each encoder.
#include "av/hardware/hardware.hpp"
#include "av/output/encoding.hpp"
#include "core/error.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

enum class QuantiserOption {
    none,
    qp,
    qmin_and_qmax,
    global_quality,
    /// As libav's own encoders take it: `global_quality`, in units of 1/118, and the `qscale` flag.
    qscale,
};

QuantiserOption quantiser_option(const AVCodec& codec) {
    const std::string_view name = codec.name;
    if (name.starts_with("libx26") || name.ends_with("_nvenc") || name.ends_with("_vulkan") ||
        one_of(name, {"libsvtav1", "librav1e"}))
        return QuantiserOption::qp;
    if (name.starts_with("libvpx") || is_v4l2_encoder(codec) || one_of(name, {"libaom-av1", "libopenh264"}))
        return QuantiserOption::qmin_and_qmax;
    if (name.ends_with("_vaapi") || name == "mjpeg_qsv")
        return QuantiserOption::global_quality;
    const bool mpeg_family = name.starts_with("msmpeg4") ||
                             one_of(name, {"mjpeg", "mpeg1video", "mpeg2video", "mpeg4", "wmv1", "wmv2",
                                           "flv", "h261", "h263", "h263p", "rv10", "rv20", "amv", "speedhq"});
    if (mpeg_family || name.ends_with("_qsv") || name.starts_with("libwebp") || name.starts_with("libjxl") ||
        one_of(name, {"libtheora", "libxvid", "prores_ks", "jpeg2000", "snow", "svq1", "cinepak", "roqvideo",
                      "asv1", "asv2"}))
        return QuantiserOption::qscale;
    return QuantiserOption::none;
}

} // namespace

Tags constant_quantiser(const AVCodec& codec, const std::string& q) {
    switch (quantiser_option(codec)) {
    case QuantiserOption::qp:
        return {{"qp", q}};
    case QuantiserOption::qmin_and_qmax:
        // libvpx and libaom refuse a `crf` outside this range, even their default one.
        return {{"qmin", q}, {"qmax", q}, {"crf", q}};
    case QuantiserOption::global_quality:
        return {{"global_quality", q}, {"rc_mode", "CQP"}};
    case QuantiserOption::qscale:
        return {{"global_quality", fmt::format("({})*QP2LAMBDA", q)}, {"flags", "+qscale"}};
    case QuantiserOption::none:
        break;
    }
    throw UsageError("the encoder {} has no quantiser for the option 'q' to set", codec.name);
}

bool sets_quantiser_or_bit_rate(const AVCodec& codec, const Tags& options) {
    const QuantiserOption option = quantiser_option(codec);
    const bool reads_global_quality = option == QuantiserOption::global_quality ||
                                      option == QuantiserOption::qscale ||
                                      std::string_view(codec.name).ends_with("_nvenc");
    return options.contains("b") || options.contains("q") || options.contains("qp") ||
           (reads_global_quality && options.contains("global_quality"));
}

bool needs_bit_rate(const AVCodec& codec) {
    return !codec_is(codec.id, AV_CODEC_PROP_INTRA_ONLY) && !always_lossless(codec.id) &&
           (std::string_view(codec.name).ends_with("_qsv") ||
            OwnedCodec(allocated(avcodec_alloc_context3(&codec)))->bit_rate > 0);
}

std::string bit_rate_for(Size size, double frame_rate, double bits_per_pixel) {
    const double bit_rate = static_cast<double>(size.area()) * frame_rate * bits_per_pixel;
    return std::to_string(std::lround(std::clamp(bit_rate, 5e5, 2e8)));
}

} // namespace pixelmill
