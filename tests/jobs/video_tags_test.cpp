#include "tests/jobs/shell_fixture.hpp"

#include <fmt/core.h>

namespace pixelmill::test {
namespace {

using namespace std::string_literals;

std::string be32(std::initializer_list<std::uint32_t> numbers) {
    std::string bytes;
    for (const std::uint32_t number : numbers)
        for (const int shift : {24, 16, 8, 0})
            bytes += static_cast<char>(number >> shift);
    return bytes;
}

std::string mp4_box(const std::string& type, const std::string& body) {
    return be32({static_cast<std::uint32_t>(8 + body.size())}) + type + body;
}

/// Equirectangular, with one eye above the other.
const std::string sphere_boxes =
    mp4_box("st3d", be32({0}) + '\1') +
    mp4_box("sv3d", mp4_box("svhd", be32({0}) + "x\0"s) +
                        mp4_box("proj", mp4_box("prhd", be32({0, 0, 0, 0})) +
                                            mp4_box("equi", be32({0, 0, 0, 0, 0}))));

/// Makes inputs with tags that ffmpeg 5.1 cannot write.
class TaggingStudio : public ShellFixture {
public:
    /// Copies an MP4 file whose index comes last, with boxes added to its first track's sample entry.
    void add_boxes(const std::string& from, const std::string& to, const std::string& boxes) const {
        std::string file = read(from);
        const auto size_at = [&](std::size_t at) {
            std::uint32_t size = 0;
            for (const char byte : file.substr(at, 4))
                size = size << 8 | static_cast<unsigned char>(byte);
            return size;
        };
        std::size_t at = 0;
        std::size_t end = 0;
        for (const std::string type : {"moov", "trak", "mdia", "minf", "stbl", "stsd", ""}) {
            while (!type.empty() && file.substr(at + 4, 4) != type)
                at += size_at(at);
            end = at + size_at(at);
            file.replace(at, 4, be32({static_cast<std::uint32_t>(size_at(at) + boxes.size())}));
            at += type == "stsd" ? 16 : 8;
        }
        write(to, file.insert(end, boxes));
    }

    /// Copies a Matroska file whose video has a `Colour` element, with margins in its place.
    void add_pixel_crop(const std::string& from, const std::string& to, char top, char bottom, char left,
                        char right) const {
        std::string file = read(from);
        const std::size_t at = file.find("\x55\xB0", file.find("V_"));
        const std::size_t room = 3 + (file.at(at + 2) & 0x7F);
        const std::string crop =
            "\x54\xBB\x81"s + top + "\x54\xAA\x81" + bottom + "\x54\xCC\x81" + left + "\x54\xDD\x81" + right;
        REQUIRE(room >= crop.size() + 2);
        const std::size_t padding = room - crop.size() - 2;
        write(to, file.replace(at, room,
                               crop + "\xEC" + static_cast<char>(0x80 | padding) + std::string(padding, 0)));
    }

    void make_hevc() const {
        shell("ff -f lavfi -i testsrc2=s=64x64:d=0.08 -pix_fmt yuv420p10le -c:v libx265 -x265-params "
              "log-level=none:bframes=0:info=0 hevc.mp4; ff -i hevc.mp4 -c copy bare.hevc");
    }

    [[nodiscard]] std::string spatial_tags(const std::string& file) const {
        // FFmpeg 9 writes Apple's `vexu` box too, with no layout in it, and its ffprobe then forgets the one
        // in `st3d`.
        std::string bytes = read(file);
        if (const std::size_t box = bytes.find("vexu"); box != std::string::npos)
            bytes.replace(box, 4, "free");
        write("probed", bytes);
        return probe("probed", "stream_side_data=type,projection");
    }
};

std::string dolby_vision_box(unsigned profile, unsigned compatibility) {
    return mp4_box(profile > 7 ? "dvvC" : "dvcC",
                   be32({1U << 24 | profile << 9 | 1 << 3 | 5, compatibility << 28, 0, 0, 0, 0}));
}

} // namespace

TEST_CASE_METHOD(TaggingStudio, "a container's crop is applied, in one pass and in segments") {
    shell(R"(ff -f lavfi -i testsrc2=s=96x64:r=1:d=24 $x264 -g 4 plain.mp4
             ff -i plain.mp4 $x264 -g 4 -vf setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709 \
                -write_crc32 0 plain.mkv)");
    add_boxes("plain.mp4", "in.mp4", mp4_box("clap", be32({64, 1, 80, 2, 4, 1, -2U, 1})));
    add_pixel_crop("plain.mkv", "in.mkv", 10, 14, 20, 12);
    for (const std::string type : {"mp4", "mkv"}) {
        shell("ff -i plain." + type + " -vf crop=64:40:20:10 -c:v ffv1 expected.mkv");
        for (const char* jobs : {"1", "3"}) {
            INFO(type << ", " << jobs << " jobs");
            shell(
                fmt::format("pixelmill run in.{} -o out.mkv --overwrite --codec ffv1 --jobs {}", type, jobs));
            CHECK(probe("out.mkv", "stream=width,height,sample_aspect_ratio") == "64 40 1:1");
            CHECK(frames("out.mkv") == frames("expected.mkv"));
        }
    }
}

TEST_CASE_METHOD(TaggingStudio, "an impossible crop is ignored") {
    shell("flat white 96x64 $x264 plain.mp4");
    for (const std::string& aperture :
         {be32({64, 0, 0, 1, 0, 1, 0, 1}), be32({960, 1, -5U, 1, 0, 0, 0, 1}), be32({64})}) {
        add_boxes("plain.mp4", "in.mp4", mp4_box("clap", aperture));
        shell("pixelmill run in.mp4 -o out.mp4 --overwrite");
        CHECK(probe("out.mp4", "stream=width,height") == "96 64");
    }
}

TEST_CASE_METHOD(TaggingStudio, "360° and stereo tags are kept until the geometry changes") {
    shell("ff -f lavfi -i testsrc2=s=96x64:d=0.2 $sound -t 0.2 $x264 plain.mp4");
    add_boxes("plain.mp4", "in.mp4", sphere_boxes);
    const std::string tags = spatial_tags("in.mp4");
    REQUIRE_THAT(tags, Contains("top and bottom") && Contains("equirectangular"));

    shell("ff -i in.mp4 -c copy -metadata:s:v title=Reef titled.mkv");
    for (const std::string output : {"out.mp4", "out.mov", "out.mkv"}) {
        INFO(output);
        CHECK_THAT(shell("pixelmill run in.mp4 -f 'scale width=48' -o " + output).errors, !Contains("360°"));
        CHECK(spatial_tags(output) == tags);
        CHECK_THAT(shell("pixelmill run titled.mkv -f 'crop width=48' -o cropped-" + output).errors,
                   Contains("360° and stereo tags, since crop"));
        CHECK(spatial_tags("cropped-" + output).empty());
    }
    CHECK(frames("out.mov") == frames("out.mp4"));
    CHECK_THAT(shell("pixelmill run in.mp4 -o out.ts").errors, Contains("360° and stereo tags"));

    shell("pixelmill run titled.mkv -o titled.mov");
    CHECK(spatial_tags("titled.mov") == tags);
    CHECK(read("titled.mov").find(mp4_box("name", "Reef")) < read("titled.mov").find("mdat"));
}

TEST_CASE_METHOD(TaggingStudio,
                 "Dolby Vision 5 is refused, and other profiles lose their data with a warning") {
    make_hevc();
    add_boxes("hevc.mp4", "five.mp4", dolby_vision_box(5, 0));
    const Result refused = attempt("pixelmill run five.mp4 -o out.mp4");
    CHECK(refused.status == 1);
    CHECK_THAT(refused.errors, Contains("five.mp4") && Contains("Dolby Vision profile 5"));
    CHECK(!exists(path() / "out.mp4"));

    add_boxes("hevc.mp4", "eight.mp4", dolby_vision_box(8, 4));
    CHECK_THAT(shell("pixelmill run eight.mp4 -o out.mp4").errors,
               Contains("warning") && Contains("Dolby Vision"));
    CHECK(times("out.mp4") == evenly(2, 40));
}

TEST_CASE_METHOD(TaggingStudio, "HDR10+ and a second eye are named in a warning") {
    make_hevc();
    CHECK_THAT(shell("pixelmill run bare.hevc -o null").errors, !Contains("leaving out"));
    const std::string plain = read("bare.hevc");

    // A message of SMPTE ST 2094-40 with one window, and then only the zeros and ones that keep it valid.
    const std::string payload =
        "\xB5\0\x3C\0\1\4\1\x40\0\x0C\x80\x08\x08\x04\x04\x02\x02\x01\x01\0\x40\x10\0\x10"s;
    const std::size_t first_slice = plain.find("\0\0\1\x28\1"s);
    write("plus.hevc",
          std::string(plain).insert(first_slice, "\0\0\1\x4E\1\4"s + static_cast<char>(payload.size()) +
                                                     payload + "\x80"));
    CHECK_THAT(shell("pixelmill run plus.hevc -o null").errors, Contains("warning") && Contains("HDR10+"));

    // The video parameter set now counts two layers.
    std::string layered = plain;
    layered.at(layered.find("\0\0\1\x40\1"s) + 6) |= 0x10;
    write("layered.hevc", layered);
    CHECK_THAT(shell("pixelmill run layered.hevc -o null").errors,
               Contains("warning") && Contains("second eye"));
}

} // namespace pixelmill::test
