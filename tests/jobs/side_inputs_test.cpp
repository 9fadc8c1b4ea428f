#include "tests/jobs/shell_fixture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace pixelmill::test {
namespace {

/// Videos whose frames show their own numbers, and a kernel in the form of ffmpeg's program_opencl that puts
/// the numbers of two inputs into one frame.
class TwoCounters : public ShellFixture {
public:
    struct Frames {
        std::vector<int> main; ///< The number that each frame shows of the main input,
        std::vector<int> side; ///< and of the side input.
    };

    TwoCounters() {
        write("both.cl", R"(
            __kernel void both(__write_only image2d_t dst, unsigned int index,
                               __read_only image2d_t src1, __read_only image2d_t src2) {
                int2 at = (int2)(get_global_id(0), get_global_id(1));
                write_imagef(dst, at, at.y < 8 ? read_imagef(src1, at) : read_imagef(src2, at));
            })");
    }

    /// Red and green hold the frame's number. `then` is a filter of ffmpeg's that may drop frames.
    void count(const std::string& file, const std::string& rate, int seconds,
               const std::string& then = "null",
               const std::string& codec = "-c:v libx264rgb -qp 0 -g 17 -bf 2") const {
        shell(fmt::format("ff -f lavfi -i \"color=s=16x16:r={}:d={},format=gbrp,{},"
                          "geq=r='mod(N,256)':g='floor(N/256)':b=0\" -fps_mode passthrough {} {}",
                          rate, seconds, then, codec, file));
    }

    [[nodiscard]] Frames shown(const std::string& file) const {
        const std::string pixels =
            shell("ff -i " + file + " -fps_mode passthrough -f rawvideo -pix_fmt rgb24 -").output;
        const auto number_at = [&](std::size_t at) {
            return static_cast<std::uint8_t>(pixels[at]) + 256 * static_cast<std::uint8_t>(pixels[at + 1]);
        };
        constexpr std::size_t frame_bytes = std::size_t{16} * 16 * 3;
        Frames frames;
        for (std::size_t at = 0; at < pixels.size(); at += frame_bytes) {
            frames.main.push_back(number_at(at));
            frames.side.push_back(number_at(at + frame_bytes - 3));
        }
        return frames;
    }

    /// In microseconds from the first frame.
    [[nodiscard]] std::vector<long> exact_times(const std::string& file) const {
        std::istringstream lines(
            shell("ffprobe -v error -select_streams v -show_entries packet=pts_time -of csv=p=0 " + file +
                  " | tr -d , | sort -n")
                .output);
        std::vector<long> result;
        for (double seconds = 0; lines >> seconds;)
            result.push_back(std::lround(seconds * 1e6));
        for (const long first = result.at(0); long& time : result)
            time -= first;
        return result;
    }

    /// Checks that each frame of out.mkv shows the side's latest frame at or before its own time. `loop` is
    /// the side's length in seconds, if it loops.
    void check_alignment(const std::string& main, const std::string& side, int loop = 0) const {
        const std::vector<long> main_times = exact_times(main);
        const std::vector<long> side_times = exact_times(side);
        const Frames frames = shown("out.mkv");
        REQUIRE(frames.main.size() > 20);
        std::vector<int> expected;
        for (const int number : frames.main) {
            const long time = loop > 0 ? main_times.at(number) % (loop * 1'000'000L) : main_times.at(number);
            expected.push_back(
                static_cast<int>(std::ranges::upper_bound(side_times, time + 1) - side_times.begin()) - 1);
        }
        CHECK(frames.side == expected);
    }

    const std::string command = "\"$program\" run --overwrite -o out.mkv --codec ffv1 --report report.json ";
    const std::string uneven = "select='lt(mod(n*n,17),9)*not(between(t,18,24))'";
};

} // namespace

TEST_CASE_METHOD(TwoCounters, "each frame gets the side input's latest, in one pass and in segments") {
    count("even.mp4", "30000/1001", 35);
    count("uneven.mp4", "10", 35, uneven);
    count("short.mp4", "25", 27);
    count("gaps.mp4", "50", 40, uneven);
    count("loop.mp4", "7", 3);
    shell("ff -i gaps.mp4 -f lavfi -i sine=d=40 -c:v copy -output_ts_offset 77 gaps.ts");

    struct Case {
        std::string main, side, more;
        int loop = 0;
    };
    for (const auto& [main, side, more, loop] : std::vector<Case>{
             {"even.mp4", "short.mp4", "--jobs 1"},
             {"even.mp4", "short.mp4", "--jobs 3"},
             {"uneven.mp4", "gaps.mp4", "--jobs 3"},
             {"uneven.mp4", "gaps.ts", "--jobs 2 --start 4.44"},
             {"even.mp4", "gaps.mp4", "--start 21 --duration 6 --fps 12"},
             {"even.mp4", "loop.mp4", "--jobs 3", 3},
             {"uneven.mp4", "short.mp4", "--jobs 3 --storage image", 27},
         }) {
        INFO(main << " with " << side << " " << more);
        const std::string arguments =
            fmt::format("{} -f 'both.cl src2={} loop={}' {}", main, side, loop > 0, more);
        CHECK_THAT(shell(command + arguments).errors, !Contains("warning") && !Contains("one pass"));
        CHECK((reported("segments") >= 2 || more.find("--duration") != std::string::npos));
        check_alignment(main, side, loop);
        shell("pixelmill run -o - --codec ffv1 " + arguments + " > serial.mkv");
        CHECK(frames("out.mkv") == frames("serial.mkv"));
    }
}

TEST_CASE_METHOD(TwoCounters, "shards and a resumed job give the side input's frames of one pass") {
    count("in.mp4", "10", 45);
    count("side.mp4", "24", 45, uneven);
    const std::string arguments = "in.mp4 -f 'both.cl src2=side.mp4'";
    shell(command + arguments + " --shard 1/3; " + command + arguments + " --shard 2/3");
    shell(command + arguments);
    CHECK(reported("frames_reused") > 0);
    check_alignment("in.mp4", "side.mp4");

    // Segments that were made with another version of the side input are not used.
    shell("rm out.mkv; " + command + arguments + " --shard 1/2; rm side.mp4");
    count("side.mp4", "15", 45);
    shell(command + arguments);
    CHECK(reported("frames_reused") == 0);
    check_alignment("in.mp4", "side.mp4");
}

TEST_CASE_METHOD(TwoCounters, "a side input stays in step behind a filter that holds frames back") {
    count("in.mp4", "10", 25);
    count("side.mp4", "15", 25);
    write("late.cl", "Pixel late(Pixel p, Picture next) { return p; }");
    shell(command + "in.mp4 -f late.cl -f 'both.cl src2=side.mp4' -f late.cl --jobs 2");
    check_alignment("in.mp4", "side.mp4");
}

TEST_CASE_METHOD(TwoCounters, "times that are rounded to milliseconds do not shift a side input") {
    count("in.mp4", "30", 3);
    count("side.mkv", "30", 1);
    shell(command + "in.mp4 -f 'both.cl src2=side.mkv loop=true'");
    const Frames frames = shown("out.mkv");
    REQUIRE(frames.side.size() == 90);
    for (std::size_t i = 0; i < frames.side.size(); ++i)
        CHECK(frames.side[i] == frames.main[i] % 30);
}

TEST_CASE_METHOD(TwoCounters, "a side input that cannot seek, or changes its size, stays in step") {
    count("in.mp4", "5", 70);
    count("small.ts", "4", 33);
    shell("ff -i small.ts -vf scale=32:32:flags=neighbor -c:v libx264rgb -qp 0 large.ts; cat small.ts "
          "large.ts > side.ts;"
          "ff -i side.ts -c copy side.h264");
    for (const std::string side : {"side.ts", "side.h264"}) {
        shell(command + "in.mp4 --jobs 2 -f 'both.cl src2=" + side + "'");
        const Frames frames = shown("out.mkv");
        REQUIRE(frames.side.size() == 350);
        for (int i = 0; i < 350; ++i)
            REQUIRE(frames.side[i] == std::min(i * 4 / 5, 263) % 132);
    }
}

TEST_CASE_METHOD(TwoCounters, "batches and check align a side input too") {
    count("in.mp4", "10", 3);
    count("side.mp4", "25", 3);
    shell("mkdir in; cp in.mp4 in/a.mp4; pixelmill run in -o done/ --ext .mkv --codec ffv1 -f 'both.cl "
          "src2=side.mp4';"
          "mv done/a.mkv out.mkv");
    check_alignment("in.mp4", "side.mp4");
    CHECK_THAT(shell("pixelmill check 'both.cl src2=side.mp4' in.mp4 --frame 10 --pixel 3,12").output,
               Contains("the frames of side.mp4") && Contains("after  3,12: RGBA 25 0 0 255"));
}

TEST_CASE_METHOD(TwoCounters, "a side input that cannot be read is an error that names it, and no secret") {
    count("in.mp4", "10", 8);
    count("side.mkv", "10", 8);
    shell("head -c $(( $(stat -c %s side.mkv) / 2 )) side.mkv > cut.mkv");
    for (const auto& [filter, message] : std::vector<std::pair<std::string, std::string>>{
             {"both.cl src2=cut.mkv", "cut.mkv breaks off"},
             {"both.cl src2=both.cl", "cannot read"},
             {"overlay file=stream:yard", "only by a stream of the daemon"},
             {"overlay file=side.mkv loop=perhaps", "neither true nor false"},
             {"overlay file=http://user:hunter2@127.0.0.1:1/hunter2", "http://127.0.0.1:1"},
             {"overlay file=http:/user:hunter2@127.0.0.1:1/", "neither a file nor a URL"},
             {"overlay file=http://user:a hunter2@127.0.0.1:1/", "not key=value"},
             {"overlay http://127.0.0.1:1/?hunter2=hunter2", "not key=value"},
             {"overlay file=side.mkv x=http://127.0.0.1:1/hunter2", "takes no URL"},
             {"lut file=http://127.0.0.1:1/hunter2", "takes no URL"},
         }) {
        INFO(filter);
        const Result result = attempt(command + "--verbose in.mp4 -f '" + filter + "'");
        CHECK(result.status != 0);
        CHECK_THAT(result.errors, Contains(message) && !Contains("hunter2"));
    }
}

TEST_CASE_METHOD(ShellFixture, "memory does not grow with a side input that is ten times longer or faster") {
    shell("made() { ff -f lavfi -i color=s=640x360:r=$2:d=$3 -c:v libx264 -preset ultrafast $1; };"
          "made in.mp4 10 4; made same.mp4 10 4; made longer.mp4 10 40; made faster.mp4 100 4");
    const auto peak_kilobytes = [&](const std::string& side) {
        return std::stol(
            shell("python3 -c 'import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
                  "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' "
                  "\"$program\" run in.mp4 -o null -f 'overlay file=" +
                  side + "'")
                .output);
    };
    peak_kilobytes("same.mp4"); // Builds the programs.
    const long usual = peak_kilobytes("same.mp4");
    // Keeping the frames of either would take 138 MB.
    CHECK(peak_kilobytes("longer.mp4") < usual + 30'000);
    CHECK(peak_kilobytes("faster.mp4") < usual + 30'000);
}

} // namespace pixelmill::test
