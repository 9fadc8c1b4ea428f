#include "tests/jobs/shell_fixture.hpp"

#include <fmt/core.h>

#include <random>

namespace pixelmill::test {
namespace {

/// A checksum of the samples, as they are decoded.
std::string decoded_samples(const ShellFixture& studio, const std::string& file) {
    return studio.shell("ff -i " + file + " -f rawvideo - | cksum").output;
}

void write_random_bytes(const ShellFixture& studio) {
    std::mt19937 random(5);
    std::string bytes(1 << 16, '\0');
    for (char& byte : bytes)
        byte = static_cast<char>(random());
    studio.write("random", bytes);
}

} // namespace

TEST_CASE_METHOD(ShellFixture, "copy to a lossless codec returns the same bytes") {
    const auto [pixels, codec, tags] = GENERATE(table<const char*, const char*, const char*>({
        {"yuv420p", "ffv1", ""},
        {"yuv420p", "ffv1", "-color_trc arib-std-b67"},
        {"yuv444p16le", "ffv1", ""},
        {"gray", "ffv1", "-color_range tv"},
        // PixelFormat cannot describe these.
        {"yuv411p", "ffv1", ""},
        {"yuv410p", "ffv1", ""},
        {"pal8", "rawvideo", ""},
        {"rgb565le", "rawvideo", ""},
    }));
    INFO(pixels << ' ' << tags);
    write_random_bytes(*this);
    const std::string type = codec == std::string("ffv1") ? "mkv" : "nut";
    shell(fmt::format("ff -f rawvideo -pix_fmt {} -s 70x48 {} -i random -frames:v 2 -c:v {} in.{}", pixels,
                      tags, codec, type));
    shell(fmt::format("pixelmill run in.{} -o out.nut -f copy --codec {}", type, codec));
    CHECK(probe("out.nut", "stream=pix_fmt") == pixels);
    CHECK(decoded_samples(*this, "out.nut") == decoded_samples(*this, "in." + type));
}

TEST_CASE_METHOD(ShellFixture, "the picture as it was decoded never takes the place of a masked one") {
    shell(R"(flat white 70x48 -pix_fmt yuv411p -c:v ffv1 in.mkv
             pixelmill run in.mkv -o out.mkv --codec ffv1 -f "mask polygon=0,0,1,0,1,1,0,1")");
    CHECK(in_chain("out.mkv") == Rgba{0, 0, 0, 255});
}

TEST_CASE_METHOD(ShellFixture, "chroma siting is used, and kept where it can be tagged") {
    // Cr rises by four levels from each row of chroma to the next.
    shell(R"(for site in topleft left; do
               ff -f lavfi -i "color=s=64x32:d=0.08,format=yuv420p,geq=128:128:96+4*Y" $x264 -crf 0 \
                  -chroma_sample_location $site $site.mp4
             done
             pixelmill run topleft.mp4 -o out.mp4; pixelmill run topleft.mp4 -o out.mkv --codec ffv1
             pixelmill run topleft.mp4 -o out.jpg -x chroma=420; pixelmill run out.jpg -o jpeg.mp4
             pixelmill run topleft.mp4 -o mpeg4.mkv --codec mpeg4)");
    // Row 16 is level with the chroma of 128 at the top left, and a quarter of a row above it otherwise.
    CHECK(in_chain("topleft.mp4", 64 * 16 + 8)[0] == 130);
    CHECK(in_chain("topleft.mp4", 64 * 17 + 8)[0] == 134);
    CHECK(in_chain("left.mp4", 64 * 16 + 8)[0] == 129);
    CHECK(probe("out.mp4", "stream=chroma_location") == "topleft");
    CHECK(probe("out.mkv", "stream=chroma_location") == "topleft");
    CHECK(probe("jpeg.mp4", "stream=chroma_location") == "center");
    CHECK(probe("mpeg4.mkv", "stream=chroma_location") == "left");
}

TEST_CASE_METHOD(ShellFixture, "HLG that was recorded at 8 bits stays HLG") {
    shell(R"(flat 0x808080 64x64 $x264 -vf \
               format=yuv420p,setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=arib-std-b67 in.mp4)");
    CHECK_THAT(shell("pixelmill run in.mp4 -o out.mp4 -f copy").errors, !Contains("tone-mapping"));
    CHECK(probe("out.mp4", "stream=codec_name,pix_fmt,color_space,color_transfer,color_primaries") ==
          "h264 yuv420p bt2020nc arib-std-b67 bt2020");
    CHECK(psnr("in.mp4", "out.mp4") > 45);
    CHECK_THAT(shell("pixelmill run in.mp4 -o - --format rgba").errors, Contains("tone-mapping"));
}

TEST_CASE_METHOD(ShellFixture, "alpha is kept in QuickTime, and named where it is lost") {
    shell(R"(ff -f lavfi -i "testsrc2=s=64x48:d=0.08,format=rgba,geq=r='r(X,Y)':a='255*gte(X,32)'" \
                -c:v prores_ks -pix_fmt yuva444p10le in.mov)");
    CHECK_THAT(shell("pixelmill run in.mov -o out.mov -f copy").errors, !Contains("alpha"));
    CHECK(probe("out.mov", "stream=codec_name,profile") == "prores 4444");
    CHECK(in_chain("out.mov", 10)[3] == 0);
    CHECK(in_chain("out.mov", 50)[3] >= 254);
    CHECK_THAT(shell("pixelmill run in.mov -o out.mp4 -f copy").errors,
               Contains("warning") && Contains("leaving out the alpha channel"));
}

TEST_CASE_METHOD(ShellFixture, "one or two deep frames start at time 0") {
    // x265 read their decoding time from uninitialised memory, which glibc fills with this byte.
    shell(R"(export MALLOC_PERTURB_=165
             ff -f lavfi -i testsrc2=s=64x64 -frames:v 1 -pix_fmt rgb48be 1.png
             ff -f lavfi -i testsrc2=s=64x64 -frames:v 2 -pix_fmt yuv420p10le -c:v ffv1 2.mkv
             for type in mp4 ts; do pixelmill run 1.png -o 1.$type; pixelmill run 2.mkv -o 2.$type; done)");
    CHECK(probe("1.mp4", "packet=pts,dts") == "0 0");
    CHECK(times("2.mp4") == evenly(2, 40));
    CHECK(probe("1.ts", "packet=pts,dts:side_data=") == "0 0");
    CHECK(times("2.ts") == evenly(2, 40));
}

} // namespace pixelmill::test
