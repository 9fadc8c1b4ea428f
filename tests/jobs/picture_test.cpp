#include "tests/jobs/shell_fixture.hpp"

#include <fmt/core.h>

namespace pixelmill::test {

TEST_CASE_METHOD(ShellFixture, "a rotated video is filtered upright, and loses its tag") {
    // The first spelling is that of FFmpeg 6 and later.
    shell("base; ff -display_rotation 270 -i base.mp4 -c copy in.mp4 || ff -i base.mp4 -c copy -metadata:s:v "
          "rotate=270 in.mp4");
    shell("pixelmill run in.mp4 -o out.mp4 -f copy");
    CHECK(probe("out.mp4", "stream=width,height:stream_side_data=rotation") == "240 320");
    CHECK(psnr("in.mp4", "out.mp4") > 28);
}

TEST_CASE_METHOD(ShellFixture, "all eight EXIF orientations come out upright") {
    shell("ff -f lavfi -i testsrc=s=64x48 -frames:v 1 -q:v 1 -pix_fmt yuvj444p plain.jpg; mkdir in");
    const std::string plain = read("plain.jpg");
    using namespace std::string_literals;
    for (char code = 1; code <= 8; ++code)
        write(fmt::format("in/{}.jpg", int{code}),
              plain.substr(0, 2) +
                  "\xFF\xE1\0\x22"
                  "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s +
                  code + std::string(6, '\0') + plain.substr(2));
    shell("pixelmill run in -o out --ext png");

    int code = 0;
    for (const char* turn : {"null", "hflip", "hflip,vflip", "vflip", "transpose=cclock_flip",
                             "transpose=clock", "transpose=clock_flip", "transpose=cclock"}) {
        INFO("orientation " << ++code);
        shell(fmt::format("ff -i plain.jpg -vf {} upright.png", turn));
        CHECK(psnr("upright.png", fmt::format("out/{}.png", code)) > 40);
    }
}

TEST_CASE_METHOD(ShellFixture, "the container's aspect beats the bitstream's, and stills get square pixels") {
    shell("base; ff -i base.mp4 -c copy -aspect 16:9 in.mkv; pixelmill run in.mkv -o out.mp4; pixelmill run "
          "in.mkv -o out.png");
    CHECK(probe("out.mp4", "stream=width,display_aspect_ratio") == "320 16:9");
    CHECK(probe("out.png", "stream=width,height") == "427 240");
}

TEST_CASE_METHOD(ShellFixture, "an odd size is kept where the encoder can, and rounded up for H.264") {
    shell("ff -f lavfi -i testsrc=s=321x241:r=25:d=0.2 -pix_fmt yuv420p $vp9 in.webm; pixelmill run in.webm "
          "-o out.webm");
    CHECK(probe("out.webm", "stream=width,height") == "321 241");
    CHECK_THAT(shell("pixelmill run in.webm -o out.mp4").errors,
               Contains("last row and column are repeated"));
    CHECK(probe("out.mp4", "stream=width,height,pix_fmt") == "322 242 yuv420p");
}

TEST_CASE_METHOD(ShellFixture, "a width that is no multiple of eight is white to the last column") {
    shell("flat white 322x242 -pix_fmt yuv420p $x264 in.mp4; pixelmill run in.mp4 -o out.mp4 -f copy");
    CHECK(distance(in_chain("out.mp4", 322 * 242 - 1), {255, 255, 255, 255}) <= 1);
}

TEST_CASE_METHOD(ShellFixture, "interlaced video keeps its fields, or is deinterlaced and says so") {
    const std::string order = GENERATE("t", "b");
    shell("ff -f lavfi -i testsrc2=s=320x240:r=50:d=1 -vf interlace=scan=" + order +
          "ff $x264 -flags +ildct+ilme in.ts");
    shell("pixelmill run in.ts -o fields.mp4 -f invert");
    CHECK_THAT(probe("fields.mp4", "frame=interlaced_frame,top_field_first"),
               Catch::Matchers::StartsWith(order == "t" ? "1 1" : "1 0"));

    CHECK_THAT(shell("pixelmill run in.ts -o whole.mp4 -f sharpen").errors, Contains("deinterlac"));
    CHECK(probe("whole.mp4", "stream=field_order") == "progressive");
    CHECK(times("whole.mp4") == evenly(25, 40));
}

TEST_CASE_METHOD(ShellFixture, "a file keeps its first size, and the picture its shape") {
    shell(R"({ ff $video -t 1 $x264 -bf 0 -f mpegts -
               ff -f lavfi -i color=white:s=480x270:r=25:d=1 $x264 -bf 0 -output_ts_offset 1 -f mpegts -; } > in.ts
             pixelmill run in.ts -o out.mp4 -f copy)");
    CHECK(times("out.mp4") == evenly(50, 40));
    CHECK(probe("out.mp4", "stream=width,height") == "320 240");
    CHECK(distance(in_chain("out.mp4 --start 1.6", 320 * 20), {0, 0, 0, 255}) <= 2);
    CHECK(distance(in_chain("out.mp4 --start 1.6", 320 * 40), {255, 255, 255, 255}) <= 2);
}

TEST_CASE_METHOD(ShellFixture, "full range is read as such") {
    shell("flat 0x202020 320x240 -vf scale=out_range=pc,format=yuv420p -color_range pc $vp9 -lossless 1 "
          "in.webm");
    shell("pixelmill run in.webm -o out.mp4");
    CHECK(distance(in_chain("in.webm"), {32, 32, 32, 255}) <= 1);
    CHECK(distance(in_chain("out.mp4"), {32, 32, 32, 255}) <= 1);
}

TEST_CASE_METHOD(ShellFixture, "the tagged matrix is used, or else the one that players assume") {
    const auto [size, matrix, tag, written] =
        GENERATE(table<const char*, const char*, const char*, const char*>({
            {"320x240", "bt709", "bt709", "bt709"},
            {"1280x720", "bt601", "smpte170m", "smpte170m"},
            {"1280x720", "bt709", "unknown", "bt709"},
            {"320x240", "bt601", "unknown", "smpte170m"},
        }));
    shell(fmt::format(
        "flat 0x20C040 {} -vf scale=out_color_matrix={},format=yuv420p,setparams=colorspace={} $x264 in.mp4",
        size, matrix, tag));
    shell("pixelmill run in.mp4 -o out.mp4 -f copy");
    CHECK(distance(in_chain("in.mp4"), {32, 192, 64, 255}) <= 2);
    CHECK(probe("out.mp4", "stream=color_space") == written);
}

TEST_CASE_METHOD(ShellFixture, "common and rare pixel formats show one colour") {
    const std::string pixels =
        GENERATE("nv12", "yuyv422", "yuv411p", "yuv444p12le", "rgb48be", "gbrp", "pal8");
    INFO(pixels);
    shell("flat 0x24B455 64x48 -pix_fmt " + pixels + " -c:v rawvideo in.nut");
    CHECK(distance(in_chain("in.nut"), {36, 180, 85, 255}) <= 3);
}

TEST_CASE_METHOD(ShellFixture,
                 "HDR keeps its depth, tags and mastering data, and is tone-mapped for eight bits") {
    const std::string transfer = GENERATE("arib-std-b67", "smpte2084");
    shell("flat 0x808080 64x64 -c:v libx265 -vf "
          "format=yuv420p10le,setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=" +
          transfer +
          " -x265-params "
          "'log-level=none:max-cll=900,300:master-display=G(1,2)B(3,4)R(5,6)WP(7,8)L(10000000,1)' in.mp4");
    shell("pixelmill run in.mp4 -o out.mp4 -f copy; pixelmill run in.mp4 -o sdr.mp4 -x pix_fmt=yuv420p");
    CHECK(
        probe("out.mp4", "stream=codec_name,pix_fmt,color_space,color_transfer,color_primaries:side_data=") ==
        "hevc yuv420p10le bt2020nc " + transfer + " bt2020");
    CHECK_THAT(probe("out.mp4", "frame_side_data=max_luminance,max_content"),
               Contains("10000000/10000") && Contains("900"));
    CHECK(probe("sdr.mp4", "stream=color_space,color_transfer,color_primaries") == "bt709 bt709 bt709");
    CHECK(distance(in_chain("in.mp4"), in_chain("sdr.mp4")) <= 2);
    CHECK(distance(in_chain("in.mp4"), {128, 128, 128, 255}) > 5);
}

TEST_CASE_METHOD(ShellFixture, "WebM's alpha reaches the chain, and outputs that hold alpha") {
    shell(R"(ff $video -t 0.2 -vf "format=rgba,geq=r='r(X,Y)':a='255*gte(X,160)',format=yuva420p" $vp9 in.webm
             pixelmill run in.webm -o out.webm -f copy; pixelmill run in.webm -o out.png -f copy)");
    for (const char* file : {"in.webm", "out.webm", "out.png"}) {
        CHECK(in_chain(file, 10)[3] <= 1);
        CHECK(in_chain(file, 310)[3] >= 254);
    }
}

TEST_CASE_METHOD(ShellFixture, "LUTs are read as editors save them") {
    const auto [head, grey] = GENERATE(table<std::string, int>({
        {"\xEF\xBB\xBFTITLE \"a b\"\r\n# note\r\n\r\nLUT_3D_SIZE 2\r\n", 128},
        {"LUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 2 2 2\n", 64},
        {"LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 2\n", 64},
        {"LUT_1D_SIZE 2\nLUT_3D_SIZE 2\n0 0 0\n.5 .5 .5\n", 64},
    }));
    write("look.cube", head + "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n");
    write("grey.ppm", "P6 1 1 255 \x80\x80\x80");
    CHECK(in_chain("grey.ppm -f 'lut file=look.cube'") == Rgba{grey, grey, grey, 255});
}

TEST_CASE_METHOD(ShellFixture, "a frame past the limit is refused before it is decoded") {
    write("huge.y4m", "YUV4MPEG2 W16386 H16 F25:1 C420\nFRAME\n");
    const Result result = attempt("pixelmill run huge.y4m -o null");
    CHECK(result.status == 1);
    CHECK_THAT(result.errors, Contains("huge.y4m") && Contains("16384"));
}

} // namespace pixelmill::test
