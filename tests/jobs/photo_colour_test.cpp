#include "tests/jobs/photo_studio.hpp"

namespace pixelmill::test {
namespace {

/// The same colours as plain.png, in the numbers of Display P3 and with its profile.
constexpr const char* make_wide = "vips icc_transform plain.png wide.png p3 --input-profile srgb\n";

} // namespace

TEST_CASE_METHOD(PhotoStudio, "an ICC profile goes into each format that holds one, and comes out of it") {
    const std::string format = GENERATE("jpg", "png", "webp", "tiff", "heic", "avif");
    INFO(format);
    shell(make_wide +
          fmt::format("pixelmill run wide.png -o out.{0}; pixelmill run out.{0} -o again.png", format));
    shell(fmt::format("for f in wide.png out.{} again.png; do exiftool -b -ICC_Profile $f > $f.icc; "
                      "cmp $f.icc wide.png.icc; done; test -s wide.png.icc",
                      format));
    const Rgba wide = stored("wide.png");
    CHECK(distance(stored("out." + format), wide) <= 3);
    CHECK(distance(stored("again.png"), wide) <= 3);
    CHECK(distance(in_chain("out." + format), red) <= 4);
}

TEST_CASE_METHOD(PhotoStudio, "colours are converted for video, and for other outputs that hold no profile") {
    shell(make_wide + std::string("vips copy wide.png 'w1.jpg[Q=95]'; cp w1.jpg w2.jpg"));
    REQUIRE(distance(stored("wide.png"), red) > 10);
    shell("pixelmill run wide.png -o a.mp4; pixelmill run w%d.jpg -o b.mp4; pixelmill run w1.jpg -o c.bmp");
    CHECK(distance(in_chain("a.mp4"), red) <= 4);
    CHECK(distance(in_chain("b.mp4"), red) <= 4);
    CHECK(distance(stored("c.bmp"), red) <= 3);
}

TEST_CASE_METHOD(PhotoStudio,
                 "a video's own profile is kept in MP4 and in pictures, and else named in a warning") {
    shell(make_wide +
          std::string("cat wide.png | pixelmill run - -o a.mp4; pixelmill run a.mp4 -o b.mov\n"
                      "pixelmill run b.mov -o c.png; exiftool -b -ICC_Profile wide.png > wide.icc\n"
                      "exiftool -b -ICC_Profile c.png | cmp - wide.icc"));
    CHECK(distance(in_chain("c.png"), red) <= 4);
    CHECK_THAT(shell("pixelmill run a.mp4 -o d.mkv").errors, Contains("leaving out the video's ICC profile"));
}

TEST_CASE_METHOD(PhotoStudio, "a picture that a filter takes is read like an input") {
    shell(make_wide + std::string("heif-enc -q 90 wide.png -o logo.heic; convert plain.png -negate in.png"));
    CHECK(distance(in_chain("in.png -f 'overlay file=logo.heic x=0 y=0'"), red) <= 4);
}

TEST_CASE_METHOD(PhotoStudio, "primaries that are only tagged become a profile") {
    shell("avifenc -j 1 -l --cicp 12/13/0 plain.png in.avif; pixelmill run in.avif -o out.png\n"
          "vips icc_transform out.png seen.png srgb --embedded\n"
          "vips icc_transform plain.png meant.png srgb --input-profile p3");
    CHECK(distance(stored("seen.png"), stored("meant.png")) <= 2);
    CHECK(distance(stored("seen.png"), red) > 10);
}

TEST_CASE_METHOD(PhotoStudio, "CMYK is converted by its profile, which is then left out") {
    const std::string file = GENERATE("in.jpg", "in.tiff");
    shell(fmt::format("vips icc_transform plain.png '{0}[Q=98]' cmyk --input-profile srgb\n"
                      "vips icc_transform {0} meant.png srgb --embedded; pixelmill run {0} -o out.jpg",
                      file));
    CHECK(distance(stored("out.jpg"), stored("meant.png")) <= 4);
    CHECK(distance(stored("out.jpg"), red) <= 12);
    CHECK(tags("out.jpg", "-ColorComponents -ColorSpaceData") == "3");
}

TEST_CASE_METHOD(PhotoStudio, "CMYK without a profile is converted as its makers assume") {
    shell(
        "convert plain.png -colorspace CMYK -quality 98 in.jpg; convert plain.png -colorspace CMYK in.tiff");
    CHECK(distance(in_chain("in.jpg"), red) <= 2);
    CHECK(distance(in_chain("in.tiff"), red) <= 1);
}

TEST_CASE_METHOD(PhotoStudio, "EXR is linear light, in and out") {
    // 0.18 as a float.
    std::string grey;
    for (int sample = 0; sample < 3 * 96 * 64; ++sample)
        grey += "\xEC\x51\x38\x3E";
    write("grey.raw", grey);
    shell("mkdir in; ff -f rawvideo -pix_fmt gbrpf32le -s 96x64 -i grey.raw in/1.exr; cp in/1.exr in/2.exr\n"
          "pixelmill run in/1.exr -o out.png; pixelmill run in -o out/; pixelmill run in/%d.exr -o out.mp4");
    constexpr Rgba middle_grey{118, 118, 118, 255};
    CHECK(distance(stored("out.png"), middle_grey) <= 1);
    CHECK(in_chain("out/2.exr") == middle_grey);
    CHECK(distance(in_chain("out.mp4"), middle_grey) <= 1);
    CHECK(std::stod(printed("vips getpoint out/2.exr 0 0")) == Approx(0.18).margin(0.001));
}

TEST_CASE_METHOD(PhotoStudio, "an HDR picture stays so in AVIF, and is tone-mapped for JPEG") {
    shell("avifenc -j 1 -s 10 -d 10 --cicp 9/16/9 plain.png in.avif; pixelmill run in.avif -o out.avif");
    CHECK_THAT(printed("avifdec --info out.avif | tr -d ' '"), Contains("BitDepth:1") /* 10 or 12 */ &&
                                                                   Contains("ColorPrimaries:9") &&
                                                                   Contains("TransferChar.:16"));
    CHECK(distance(stored("out.avif"), red) <= 3);
    CHECK_THAT(shell("pixelmill run in.avif -o out.jpg").errors, Contains("tone-mapping"));
}

} // namespace pixelmill::test
