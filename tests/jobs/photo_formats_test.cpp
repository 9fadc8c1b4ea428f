#include "tests/jobs/photo_studio.hpp"

#include <filesystem>

namespace pixelmill::test {

TEST_CASE_METHOD(PhotoStudio, "a job on video does not load the picture libraries") {
    const std::string loaded =
        "LD_DEBUG=files pixelmill run -o null {} 2>&1 | grep -c 'file=libheif' || true";
    CHECK(printed(fmt::format(fmt::runtime(loaded), "test:size=96x64:duration=0.1")) == "0");
    CHECK(printed(fmt::format(fmt::runtime(loaded), "plain.png")) != "0");
}

TEST_CASE_METHOD(PhotoStudio, "the installed program finds its picture codecs") {
    shell("cmake --install '" PIXELMILL_BINARY_DIR "' --prefix \"$PWD/prefix\"\n"
          "prefix/bin/pixelmill run plain.png -o out.webp; find prefix -name 'pixelmill-pictures*' -delete");
    CHECK(distance(stored("out.webp"), red) <= 3);
    CHECK_THAT(attempt("prefix/bin/pixelmill run plain.png -o null").errors,
               Contains("picture codecs cannot be loaded"));
}

TEST_CASE_METHOD(PhotoStudio, "AVIF's tiles, turns and mirrors are applied") {
    shell("mkdir in; convert plain.png -scale 200% large.png; encode='avifenc -j 1 -s 10 --min 0 --max 8'\n"
          "$encode -y 420 --grid 2x2 large.png in/tiles.avif; $encode --irot 1 plain.png in/turned.avif\n"
          "$encode --irot 2 --imir 0 plain.png in/mirrored.avif; $encode -r limited --cicp 1/13/1 plain.png "
          "in/709.avif\n"
          "pixelmill run in -o out/ --ext png");
    CHECK(tags("out/tiles.png out/turned.png", "-q -ImageSize") == "192 128 64 96");
    CHECK(distance(stored("out/tiles.png"), red) <= 3);
    CHECK(distance(stored("out/tiles.png", 180, 120), yellow) <= 3);
    CHECK(distance(stored("out/turned.png"), green) <= 3);
    CHECK(distance(stored("out/mirrored.png"), green) <= 3);
    CHECK(distance(stored("out/709.png"), red) <= 3);
}

TEST_CASE_METHOD(PhotoStudio,
                 "a HEIC is turned once, although its EXIF repeats the turn, and stays a HEIC in a batch") {
    shell("mkdir in; heif-enc -q 80 plain.png -o in.heic; exiftool -q -n -Orientation=6 in.heic");
    // heif-enc writes no turn, so one takes the place of a property that readers do not need.
    std::string heic = read("in.heic");
    write("in.heic", heic.replace(heic.find("pixi"), 5, "irot\3"));
    shell("cp in.heic in/IMG_1.HEIC; pixelmill run in -o out/; cp out/IMG_1.HEIC out.heic");
    REQUIRE(distance(stored("in.heic"), blue) <= 4);
    CHECK(distance(stored("out.heic"), blue) <= 4);
    CHECK(tags("out.heic", "-FileType -ImageSize -Orientation") == "HEIC 64 96 1");
}

TEST_CASE_METHOD(PhotoStudio, "alpha and an odd size go into each format, and come out of it") {
    const std::string format = GENERATE("png", "webp", "tiff", "heic", "avif", "exr");
    INFO(format);
    shell(fmt::format(
        "convert plain.png -crop 95x63+0+0 +repage -alpha set -channel A -fx 'i<48?128/255:1' in.png\n"
        "pixelmill run in.png -o out.{0}; pixelmill run out.{0} -o again.png",
        format));
    CHECK(tags("again.png", "-ImageSize") == "95 63");
    CHECK(distance(stored("again.png"), {200, 60, 40, 128}) <= 3);
    CHECK(distance(stored("again.png", 94, 62), yellow) <= 3);
    if (format != "exr")
        CHECK(distance(stored("out." + format), {200, 60, 40, 128}) <= 3);
}

TEST_CASE_METHOD(PhotoStudio, "the many kinds of JPEG, PNG and TIFF show the same picture") {
    shell(R"(mkdir in; to() { convert plain.png "${@:2}" "in/$1"; }
             for sampling in 1x1 2x1 1x2 2x2 4x1; do to $sampling.jpg -quality 98 -sampling-factor $sampling; done
             to progressive.jpg -quality 98 -interlace plane; to interlaced.png -interlace plane
             to deep.png -define png:bit-depth=16 -define png:color-type=2; to palette.tiff -type palette
             to planes.tiff -type truecolor -interlace plane; to big.tiff -type truecolor -depth 16 -endian msb
             to tiles.tiff -type truecolor -define tiff:tile-geometry=64x48; to twelve.tiff -type truecolor -depth 12
             to float.tiff -type truecolor -depth 32 -define quantum:format=floating-point -compress zip
             vips copy plain.png 'in/ycbcr.tiff[compression=jpeg,Q=85]'; vips copy plain.png 'in/bigtiff.tiff[bigtiff]'
             to turned.tiff -rotate -90 -orient right-top
             ff -i plain.png -c:v ljpeg -pix_fmt bgr24 in/lossless.jpg
             pixelmill run in -o out/ --ext bmp)");
    int count = 0;
    for (const auto& file : std::filesystem::directory_iterator(path() / "out"))
        if (file.path().extension() == ".bmp") {
            INFO(file.path());
            ++count;
            CHECK(distance(stored(file.path()), red) <= 3);
            CHECK(distance(stored(file.path(), 95, 63), yellow) <= 3);
        }
    CHECK(count == 18);
}

TEST_CASE_METHOD(PhotoStudio, "a JPEG of any size has clean edges, and a grey one stays grey") {
    shell("convert plain.png -crop 83x51+0+0 -quality 98 -sampling-factor 2x2 odd.jpg\n"
          "convert odd.jpg -colorspace gray grey.jpg; pixelmill run odd.jpg grey.jpg -o out/");
    CHECK(tags("out/odd.jpg", "-ImageSize -YCbCrSubSampling") == "83 51 2 2");
    CHECK(distance(stored("out/odd.jpg", 82, 50), yellow) <= 3);
    CHECK(tags("out/grey.jpg", "-ColorComponents") == "1");
    CHECK(distance(stored("out/grey.jpg", 82, 50), stored("grey.jpg", 82, 50)) <= 1);
}

TEST_CASE_METHOD(PhotoStudio, "animations and pages keep every frame, alone and in a batch") {
    shell(R"(mkdir in; ff -f lavfi -i testsrc2=s=96x64:r=25:d=0.4 -pix_fmt rgba -plays 3 -f apng in/a.png
             ff -i in/a.png f%02d.png; set +f; img2webp -loop 3 -d 40 f??.png -o in/b.webp; convert f??.png in/c.tiff
             pixelmill run in -o out/ -f copy; pixelmill run in/a.png -o alone.png
             pixelmill run out/b.webp -o b.png; pixelmill run out/c.tiff -o c.png; pixelmill run in/b.webp -o b.mp4)");
    const auto pixels = [&](const std::string& file) {
        return printed("ff -i " + file + " -f rawvideo -pix_fmt rgba - | cksum");
    };
    for (const char* file : {"out/a.png", "alone.png", "b.png", "c.png"}) {
        INFO(file);
        CHECK(times(file) == evenly(10, 40));
        CHECK(pixels(file) == pixels("in/a.png"));
    }
    CHECK(times("b.mp4") == evenly(10, 40));
    CHECK(tags("alone.png b.png out/b.webp", "-q -AnimationPlays -AnimationLoopCount") == "3 3 3");
    CHECK(printed("webpinfo out/b.webp | grep -c 'Duration: 40'; identify out/c.tiff | wc -l") == "10 10");

    CHECK_THAT(shell("pixelmill run in/b.webp -o first.jpg").errors, Contains("only the first of the 10"));
    shell("pixelmill run in/b.webp -o part.png --start 0.08 --duration 0.12");
    CHECK(times("part.png") == evenly(3, 40));
}

TEST_CASE_METHOD(PhotoStudio, "frames that cover only a part of an animation are drawn on the earlier ones") {
    // Both encoders store only what has changed, and choose how it is blended and cleared.
    shell(
        R"(ff -f lavfi -i "nullsrc=s=96x64:r=25:d=0.24,format=rgba,geq=r=200:g=X:b=40:a='if(lt(hypot(X-9*N-20,Y-30),12),255,128*gt(Y,50))'" f%d.png
             ff -i f%d.png -f apng in.png; set +f; img2webp -d 40 f?.png -o in.webp)");
    const std::string seen = " -vf format=gbrap,premultiply=inplace=1 -f rawvideo - | cksum";
    for (const std::string format : {"png", "webp"}) {
        shell(fmt::format("pixelmill run in.{0} -o {0}%d.png", format));
        CHECK(printed(fmt::format("ff -i {}%d.png{}", format, seen)) == printed("ff -i f%d.png" + seen));
    }
}

TEST_CASE_METHOD(PhotoStudio, "pages keep their own sizes") {
    shell("convert plain.png \\( plain.png -rotate 90 \\) in.tiff; pixelmill run in.tiff -o out.tiff\n"
          "pixelmill run in.tiff -o page%d.png");
    CHECK(printed("identify -format '%wx%h ' out.tiff page1.png page2.png") == "96x64 64x96 96x64 64x96");
}

TEST_CASE_METHOD(PhotoStudio, "quality sets the size of each lossy format, and lossless loses nothing") {
    const std::string format = GENERATE("jpg", "webp", "heic", "avif");
    INFO(format);
    shell(fmt::format("convert plain.png -seed 1 +noise gaussian PNG24:in.png\n"
                      "for q in 30 90; do pixelmill run in.png -o $q.{} -x quality=$q; done",
                      format));
    CHECK(read("90." + format).size() > 1.5 * read("30." + format).size());
    if (format == "jpg") {
        CHECK(printed("identify -format %Q 90.jpg") == "90");
        CHECK(attempt("pixelmill run in.png -o out.jpg -x quality=101").status == 2);
    } else {
        shell(
            fmt::format("pixelmill run in.png -o out.{0} -x lossless=1; pixelmill run out.{0} -o again.png\n"
                        "compare -metric AE in.png again.png null:",
                        format));
    }
}

TEST_CASE_METHOD(PhotoStudio, "AVIF takes a quality from any input, and is an animation if that moves") {
    shell("convert plain.png in.ppm; pixelmill run in.ppm -o still.avif -x quality=90\n"
          "for q in 30 90; do pixelmill run test:size=96x64:rate=25:duration=0.12 -o $q.avif -x quality=$q; "
          "done");
    CHECK(tags("still.avif 90.avif", "-q -MajorBrand") == "avif avis");
    CHECK(distance(stored("still.avif"), red) <= 3);
    CHECK(read("90.avif").size() > read("30.avif").size());
    CHECK_THAT(shell("pixelmill run 90.avif -o first.png").errors, Contains("only the first picture"));
}

TEST_CASE_METHOD(PhotoStudio, "FFmpeg's picture encoders still take their own options") {
    shell("convert plain.png in.jpg; exiftool -q -Make=Acme in.jpg");
    CHECK_THAT(shell("pixelmill run in.jpg -o out.jpg -x q=3").errors, Contains("leaves out the EXIF"));
    CHECK(distance(stored("out.jpg"), red) <= 3);
}

TEST_CASE_METHOD(PhotoStudio, "a picture that is cut short fails in one line that names it") {
    const std::string format = GENERATE("jpg", "png", "webp", "tiff", "heic", "avif", "exr");
    shell("convert plain.png -seed 1 +noise gaussian PNG24:in.png; pixelmill run in.png -o whole." + format);
    const std::string whole = read("whole." + format);
    write("cut." + format, whole.substr(0, whole.size() * 2 / 3));
    CHECK_THAT(refusal("cut." + format + " -o null"),
               Contains("cut." + format) && Contains(format == "exr" ? "cut short" : ""));
}

TEST_CASE_METHOD(PhotoStudio, "a picture past the size limit is refused before it is decoded") {
    // Each file states a size for which it has no data, so decoding it would fail in other words.
    shell(
        "convert plain.png in.jpg; convert plain.png -endian lsb in.tiff; heif-enc plain.png -o in.heic\n"
        "avifenc -j 1 -s 10 plain.png in.avif; ff -i plain.png in.exr; convert plain.png -negate other.png\n"
        "img2webp plain.png other.png -o in.webp; convert -size 16000x1 xc:red wide.png\n"
        "vips replicate wide.png in.png 2 1");
    using namespace std::string_literals;
    const auto overwrite = [&](const char* file, const std::string& mark, std::size_t offset,
                               const std::string& bytes) {
        std::string contents = read(file);
        REQUIRE(contents.find(mark) != std::string::npos);
        write(file, contents.replace(contents.find(mark) + offset, bytes.size(), bytes));
    };
    overwrite("in.jpg", "\xFF\xC0", 7, "\x7D\0"s);
    overwrite("in.tiff", "\0\1\3\0\1\0\0\0"s, 8, "\0\x7D"s);
    overwrite("in.heic", "ispe", 10, "\x7D\0"s);
    overwrite("in.avif", "ispe", 10, "\x7D\0"s);
    overwrite("in.exr", "dataWindow", 29, "\xFF\x7C");
    overwrite("in.webp", "VP8X", 12, "\xFF\x7C");
    write("in.png", read("in.png").substr(0, read("in.png").find("IDAT") + 8));
    for (const std::string format : {"jpg", "png", "webp", "tiff", "heic", "avif", "exr"})
        CHECK_THAT(refusal("in." + format + " -o null"),
                   Contains("in." + format) && Contains("32000x") && Contains("16384"));
}

TEST_CASE_METHOD(PhotoStudio, "an animated AVIF is refused if its alpha would be lost") {
    shell("convert plain.png -alpha set -channel A -evaluate set 50% PNG32:clear.png; encode='avifenc -j 1 "
          "-s 10'\n"
          "convert plain.png opaque.jpg; $encode clear.png clear.png clear.avif\n"
          "$encode opaque.jpg opaque.jpg opaque.avif\n"
          "pixelmill run opaque.avif -o out.mkv; pixelmill run clear.avif --input-format mov -o null");
    CHECK(times("out.mkv").size() == 2);
    CHECK_THAT(refusal("clear.avif -o null"), Contains("clear.avif") && Contains("alpha"));
}

} // namespace pixelmill::test
