// Hardware encoders cannot be opened without their devices, but libav can say how it has read their options.
#include "av/output/container.hpp"
#include "av/output/encoding.hpp"
#include "av/output/output_encoding.hpp"
#include "core/error.hpp"
#include "tests/support/test.hpp"

extern "C" {
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
}

namespace pixelmill::test {
namespace {

const VideoFormat full_hd{.size = {1920, 1080}, .pixels = pixels::yuv420};

Encoding for_live_stream(const std::string& encoder) {
    return OutputEncoding({.codec = encoder, .profile = OutputProfile::live}, "door")
        .encoding(full_hd.size, 30);
}

bool ffmpeg_has(const std::string& encoder) {
    if (!avcodec_find_encoder_by_name(encoder.c_str()))
        skip("this FFmpeg has no " + encoder);
    return avcodec_find_encoder_by_name(encoder.c_str()) != nullptr;
}

Encoding for_matroska(const std::string& encoder, const Tags& options = {}) {
    return Encoding::choose(encoder, options, find_container("matroska", {}));
}

/// What the encoder would find in one of its options.
std::int64_t option_of(const Encoding& encoding, const char* key, const VideoFormat& format = full_hd) {
    const OwnedCodec context(avcodec_alloc_context3(encoding.codec));
    Dictionary settings(encoding.settings(format, 30));
    REQUIRE(av_opt_set_dict2(context.get(), settings.address(), AV_OPT_SEARCH_CHILDREN) >= 0);
    std::int64_t value = 0;
    REQUIRE(av_opt_get_int(context.get(), key, AV_OPT_SEARCH_CHILDREN, &value) >= 0);
    return value;
}

} // namespace

TEST_CASE("q reaches each hardware encoder in the option and the unit that it reads") {
    const auto [encoder, key, value] = GENERATE(table<std::string, std::string, int>({
        {"h264_nvenc", "qp", 23},
        {"h264_nvenc", "global_quality", 0},
        {"hevc_nvenc", "qp", 23},
        {"h264_vaapi", "global_quality", 23},
        {"vp9_vaapi", "global_quality", 23},
        {"h264_qsv", "global_quality", 23 * FF_QP2LAMBDA},
        {"mjpeg_qsv", "global_quality", 23},
        {"h264_v4l2m2m", "qmin", 23},
        {"h264_v4l2m2m", "qmax", 23},
    }));
    if (!ffmpeg_has(encoder))
        return;
    INFO(encoder << ' ' << key);
    const Encoding encoding = for_matroska(encoder, {{"q", "23"}});
    CHECK(option_of(encoding, key.c_str()) == value);
    // With this flag, FFmpeg 7's VAAPI divides the value by 118, and QSV's holds the quantiser constant.
    CHECK(((option_of(encoding, "flags") & AV_CODEC_FLAG_QSCALE) != 0) == (encoder == "h264_qsv"));
}

TEST_CASE("q is refused by an encoder without a quantiser, and keeps the user's flags") {
    CHECK_THROWS_AS(for_matroska("ffv1", {{"q", "3"}}), UsageError);
    const std::int64_t flags = option_of(for_matroska("mpeg4", {{"q", "3"}, {"flags", "+mv4"}}), "flags");
    CHECK(flags == (AV_CODEC_FLAG_4MV | AV_CODEC_FLAG_QSCALE));
}

TEST_CASE("an option that does not set the quality leaves the default in place") {
    CHECK(option_of(for_matroska("libx264", {{"global_quality", "3"}}), "crf") == 18);
    CHECK(option_of(for_matroska("libvpx-vp9", {{"lossless", "0"}}), "crf") == 22);
}

TEST_CASE("an encoder that works to a bit rate gets one that suits the picture") {
    const std::string encoder = GENERATE("h264_v4l2m2m", "h264_qsv", "hevc_qsv", "wmv1");
    if (!ffmpeg_has(encoder))
        return;
    INFO(encoder);
    CHECK(option_of(for_matroska(encoder), "b") == 12'441'600);
    CHECK(option_of(for_matroska(encoder), "b", {.size = {640, 360}}) == 1'382'400);
    CHECK(option_of(for_matroska(encoder, {{"b", "3M"}}), "b") == 3'000'000);
    CHECK(option_of(for_matroska(encoder, {{"maxrate", "4M"}}), "b") == 4'000'000);
    CHECK(option_of(for_live_stream(encoder), "b") == 6'220'800);
}

TEST_CASE("a live QSV encoder makes keyframes that a reader can start at") {
    if (ffmpeg_has("h264_qsv"))
        CHECK(option_of(for_live_stream("h264_qsv"), "forced_idr") == 1);
}

TEST_CASE("hardware gets 10 bits only in the codecs for which devices take them") {
    const auto [encoder, depth] = GENERATE(table<std::string, int>({
        {"h264_nvenc", 8},
        {"h264_vaapi", 8},
        {"h264_qsv", 8},
        {"h264_v4l2m2m", 8},
        {"hevc_v4l2m2m", 8},
        {"hevc_nvenc", 10},
        {"hevc_vaapi", 10},
        {"hevc_qsv", 10},
    }));
    if (!ffmpeg_has(encoder))
        return;
    INFO(encoder);
    const Encoding encoding = for_matroska(encoder);
    const VideoFormat format = encoding.fit({.size = full_hd.size, .pixels = pixels::planar_yuv(10, 1, 0)});
    const AVPixFmtDescriptor& given = *av_pix_fmt_desc_get(encoding.pixels_for(format));
    CHECK(given.comp[0].depth == depth);
    CHECK(given.log2_chroma_h == 1);
}

} // namespace pixelmill::test
