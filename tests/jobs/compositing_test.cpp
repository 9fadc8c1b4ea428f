#include "tests/jobs/shell_fixture.hpp"

#include <fmt/core.h>

namespace pixelmill::test {
namespace {

constexpr Rgba red{255, 0, 0, 255}, lime{0, 255, 0, 255}, blue{0, 0, 255, 255}, white{255, 255, 255, 255},
    black{0, 0, 0, 255};

class Compositing : public ShellFixture {
public:
    /// The frames that `run` makes, as ffmpeg shows them.
    struct Frames {
        int width = 0;
        int height = 0;
        std::string pixels;

        [[nodiscard]] Rgba at(int frame, int x, int y) const {
            const std::size_t first = 4 * ((std::size_t{1} * frame * height + y) * width + x);
            Rgba pixel{};
            for (std::size_t i = 0; i < pixel.size(); ++i)
                pixel[i] = static_cast<std::uint8_t>(pixels.at(first + i));
            return pixel;
        }
    };

    /// Four frames of `first`, and then four of `then`.
    void video(const std::string& file, const std::string& first, const std::string& then,
               const std::string& size = "128x72",
               const std::string& how = "-c:v ffv1 -pix_fmt yuv420p") const {
        shell(fmt::format("ff -f lavfi -i color={0}:s={2}:r=10:d=0.4,format=rgba -f lavfi -i "
                          "color={1}:s={2}:r=10:d=0.4,format=rgba "
                          "-filter_complex concat {3} {4}",
                          first, then, size, how, file));
    }

    [[nodiscard]] Frames run(const std::string& arguments) const {
        CHECK_THAT(shell("\"$program\" run --overwrite -o out.mkv --codec ffv1 " + arguments).errors,
                   !Contains("warning"));
        return {static_cast<int>(number("out.mkv", "stream=width")),
                static_cast<int>(number("out.mkv", "stream=height")),
                shell("ff -i out.mkv -f rawvideo -pix_fmt rgba -").output};
    }
};

bool near(const Rgba& one, const Rgba& other) {
    return distance(one, other) <= 6;
}

} // namespace

TEST_CASE_METHOD(Compositing, "grid puts videos of any shape and format into their cells") {
    video("a.mkv", "red", "blue");
    video("sd.mkv", "lime", "white", "256x144");
    shell("ff -i sd.mkv -vf scale=out_color_matrix=bt709:out_range=pc -c:v ffv1 -pix_fmt yuv444p10le "
          "-colorspace bt709 -color_range pc hd.mkv");
    video("tall.mkv", "white", "red", "36x72");
    shell("ff -i a.mkv -c:v ffv1 -pix_fmt bgr0 rgb.mkv");
    // A filter that holds frames back, before or after it, must not mix the frames of the mosaic.
    const std::string grid = "-f 'grid with=hd.mkv with=tall.mkv color=blue'";
    const std::string late = "-f 'deinterlace order=top'";
    for (const std::string& arguments :
         {"a.mkv " + grid, "rgb.mkv --storage image " + grid, fmt::format("a.mkv {0} {1} {0}", late, grid)}) {
        INFO(arguments);
        const Frames frames = run(arguments);
        REQUIRE(std::pair(frames.width, frames.height) == std::pair(128, 72));
        for (int frame = 0; frame < 8; ++frame) {
            INFO("frame " << frame);
            const bool first = frame < 4;
            CHECK(near(frames.at(frame, 2, 4), first ? red : blue));
            CHECK(near(frames.at(frame, 60, 30), first ? red : blue));
            CHECK(near(frames.at(frame, 68, 4), first ? lime : white));
            CHECK(near(frames.at(frame, 32, 54), first ? white : red));
            CHECK(near(frames.at(frame, 16, 54), blue));
            CHECK(near(frames.at(frame, 96, 54), blue));
        }
    }
}

TEST_CASE_METHOD(Compositing, "grid's cells are what ffmpeg's scale and xstack give") {
    shell("ff -f lavfi -i testsrc2=s=256x144:d=0.2,hue=s=0 -c:v ffv1 a.mkv; ff -i a.mkv -vf hflip -c:v ffv1 "
          "b.mkv;"
          "ff -i a.mkv -i b.mkv -filter_complex "
          "'[0]scale=128:72:flags=area[a];[1]scale=128:72:flags=area[b];[a][b]hstack'"
          " -c:v ffv1 theirs.mkv");
    CHECK(run("a.mkv -f 'grid with=b.mkv'").height == 72);
    CHECK(psnr("out.mkv", "theirs.mkv") > 50);
}

TEST_CASE_METHOD(Compositing, "grid takes 16 pictures and no more, in the size that is asked for") {
    video("a.mkv", "red", "red");
    video("b.mkv", "white", "white");
    std::string grid = "grid width=260";
    for (int i = 1; i < 16; ++i)
        grid += i % 3 ? " with=a.mkv" : " with=b.mkv";
    const Frames frames = run("a.mkv -f '" + grid + "'");
    REQUIRE(std::pair(frames.width, frames.height) == std::pair(260, 146));
    for (int i = 1; i < 16; ++i)
        CHECK(near(frames.at(7, 34 + i % 4 * 64, 18 + i / 4 * 36), i % 3 ? red : white));
    CHECK(near(frames.at(7, 100, 145), black));

    CHECK_THAT(attempt("pixelmill run a.mkv -o null -f '" + grid + " with=a.mkv'").errors,
               Contains("from 1 to 15"));
    CHECK_THAT(attempt("pixelmill run a.mkv -o null -f 'grid with=a.mkv width=2'").errors,
               Contains("do not fit"));
    CHECK_THAT(attempt("pixelmill run a.mkv -o null -f grid").errors, Contains("give with= a value"));
    CHECK_THAT(shell("pixelmill check 'grid with=b.mkv' a.mkv --pixel 100,10").output,
               Contains("the frames of b.mkv") && Contains("RGBA 255 255 255"));
}

TEST_CASE_METHOD(Compositing, "overlay takes a video with alpha, and scales it") {
    video("in.mkv", "blue", "blue");
    for (const auto& [file, how] : std::vector<std::pair<std::string, std::string>>{
             {"top.mov", "-c:v prores_ks -profile:v 4444 -pix_fmt yuva444p10le"},
             {"top.webm", "$vp9 -lossless 1 -pix_fmt yuva420p"},
             {"top.apng", ""}}) {
        INFO(file);
        video(file, "red@0.5", "lime@0", "64x64", how);
        const Frames frames =
            run(fmt::format("in.mkv -f 'overlay file={} scale=0.25 anchor=bottom-right'", file));
        CHECK(near(frames.at(3, 100, 44), {128, 0, 128, 255}));
        CHECK(near(frames.at(3, 92, 44), blue));
        CHECK(near(frames.at(3, 100, 36), blue));
        CHECK(near(frames.at(4, 100, 44), blue));
    }
}

TEST_CASE_METHOD(Compositing, "chromakey's background is a colour, or else a file") {
    shell("ff -f lavfi -i color=0x00ff00:s=128x72:r=10:d=0.8,drawbox=0:0:32:72:white:fill -c:v ffv1 "
          "screen.mkv");
    video("behind.mkv", "blue", "black", "64x64");
    shell("cp behind.mkv red");
    for (const std::string file : {"behind.mkv", "./red"}) {
        const Frames frames = run(fmt::format("screen.mkv -f 'chromakey background={}'", file));
        CHECK(near(frames.at(0, 10, 10), white));
        CHECK(near(frames.at(3, 126, 70), blue));
        CHECK(near(frames.at(4, 64, 10), black));
        CHECK(probe("out.mkv", "stream=pix_fmt") == "yuv420p");
    }
    CHECK(near(in_chain("screen.mkv -f 'chromakey background=red'", 64), red));
    CHECK_THAT(attempt("pixelmill run screen.mkv -o null -f 'chromakey background=reed'").errors,
               Contains("no such colour, and no file reed"));
}

TEST_CASE_METHOD(Compositing, "a side input gets the transfer and the primaries of the main input") {
    // SDR white is 203 nits in each: 58% of PQ and 75% of HLG.
    shell("hdr() { ff -f lavfi -i color=s=64x64:d=0.08,format=yuv420p10le,geq=$3:512:512 -vf "
          "setparams=color_trc=$2:color_primaries=bt2020:colorspace=bt2020nc -c:v ffv1 $1; };"
          "hdr pq.mkv smpte2084 573; hdr hlg.mkv arib-std-b67 721; hdr dark_pq.mkv smpte2084 64; hdr "
          "dark_hlg.mkv arib-std-b67 64");
    video("sdr.mkv", "white", "white", "64x64");
    const auto level = [&](const std::string& main, const std::string& side) {
        return run(fmt::format("{} -f 'overlay file={}'", main, side)).at(0, 48, 16)[1];
    };
    CHECK(std::abs(run("pq.mkv -f 'grid with=sdr.mkv'").at(0, 48, 16)[1] - 148) <= 2);
    CHECK(std::abs(level("dark_pq.mkv", "hlg.mkv") - 148) <= 2);
    CHECK(std::abs(level("dark_hlg.mkv", "pq.mkv") - 191) <= 2);
    const int tone_mapped = run("pq.mkv -f tonemap").at(0, 0, 0)[1];
    CHECK(std::abs(level("sdr.mkv", "pq.mkv") - tone_mapped) <= 2);

    // BT.709's red lies inside BT.2020.
    video("red.mkv", "red", "red", "64x64");
    shell("ff -i sdr.mkv -c:v ffv1 -pix_fmt bgr0 -vf setparams=color_primaries=bt2020 wide.mkv");
    CHECK(near(run("wide.mkv -f 'overlay file=red.mkv'").at(0, 8, 8), {210, 84, 46, 255}));
}

TEST_CASE_METHOD(Compositing, "an interlaced or turned side input is shown upright and whole") {
    video("in.mkv", "black", "black");
    shell("ff -f lavfi -i "
          "\"color=s=64x32:r=10:d=0.8,format=yuv420p,geq='if(mod(Y,2),16,235)':128:128,setfield=tff\" "
          "-flags +ildct+ilme -c:v mpeg2video -q:v 1 fields.mkv;"
          "ff -f lavfi -i color=red:s=64x32:r=10:d=0.8 $x264 wide.mp4; ff -display_rotation 90 -i wide.mp4 "
          "-c copy tall.mp4 || ff -i wide.mp4 -c copy -metadata:s:v "
          "rotate=90 tall.mp4");
    const Frames fields = run("in.mkv -f 'overlay file=fields.mkv'");
    CHECK(near(fields.at(2, 8, 8), fields.at(2, 8, 9)));
    CHECK((near(fields.at(2, 8, 8), white) || near(fields.at(2, 8, 8), black)));
    const Frames turned = run("in.mkv -f 'overlay file=tall.mp4'");
    CHECK(near(turned.at(2, 8, 60), red));
    CHECK(near(turned.at(2, 50, 8), black));
}

} // namespace pixelmill::test
