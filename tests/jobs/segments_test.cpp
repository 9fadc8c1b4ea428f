#include "core/machine.hpp"
#include "tests/jobs/shell_fixture.hpp"

#include <fmt/core.h>

namespace pixelmill::test {
namespace {

/// in.mp4 has 45 seconds of open GOPs, and sound. stamp.cl shows all that a kernel knows of its frame's
/// place.
class LongFilm : public ShellFixture {
public:
    LongFilm() {
        shell("ff -f lavfi -i testsrc2=s=96x64:r=10:d=45 -f lavfi -i sine=r=8000:d=45 $x264 "
              "-x264-params open-gop=1:keyint=24:min-keyint=24:scenecut=0:bframes=3:b-adapt=0 in.mp4");
        write("stamp.cl", R"(
            __kernel void stamp(__read_only image2d_t src, __read_only image2d_t previous, __read_only image2d_t next,
                                __write_only image2d_t dst, int index, float time) {
                int2 at = (int2)(get_global_id(0), get_global_id(1));
                write_imagef(dst, at, (float4)(read_imagef(src, at).x, read_imagef(previous, at).y,
                    at.y < 16 ? index % 251 / 255.f : at.y < 32 ? fmod(time, 1) : read_imagef(next, at).z, 1));
            })");
    }

    /// Runs to out.mkv, losslessly.
    Result filter(const std::string& more) const { return shell(command + more); }

    /// The frames of one pass, which a pipe forces.
    [[nodiscard]] std::string in_one_pass(const std::string& arguments) const {
        shell("pixelmill run -o - --codec ffv1 " + arguments + " > serial.mkv");
        return frames("serial.mkv");
    }

    [[nodiscard]] bool has_leftovers() const { return names().front().starts_with('.'); }

    const std::string command = "\"$program\" run -o out.mkv --codec ffv1 --report report.json ";
};

} // namespace

TEST_CASE_METHOD(LongFilm, "segments give the frames, index and time of one pass") {
    const auto [making, arguments] = GENERATE(table<std::string, std::string>({
        {"true", "in.mp4 -f stamp.cl -f stamp.cl"},
        {"true", "in.mp4 -f stamp.cl --start 3.33 --duration 37 --fps 3"},
        {"true", "in.mp4 -f stamp.cl --decoder hardware"},
        {"true", "in.mp4 -f stamp.cl --storage image"},
        {"ff -ss 1.5 -i in.mp4 -c copy trimmed.mp4", "trimmed.mp4 -f stamp.cl"},
        {"ff -i in.mp4 -c copy -output_ts_offset 95420 wrap.ts", "wrap.ts -f stamp.cl"},
        {"ff -i in.mp4 -vf \"select='lt(mod(n*n,17),9)'\" -fps_mode vfr $vp9 -g 20 varied.webm",
         "varied.webm -f stamp.cl"},
        {"ff -i in.mp4 -s 96x288 -vf setfield=tff -flags +ildct+ilme -c:v mpeg2video -bf 2 fields.mkv",
         "fields.mkv -f sharpen"},
    }));
    INFO(arguments);
    shell(making);
    CHECK_THAT(filter(arguments + " --jobs 3").errors, !Contains("warning"));
    CHECK(reported("segments") >= 3);
    CHECK(frames("out.mkv") == in_one_pass(arguments));
    CHECK(sound("out.mkv") == sound("serial.mkv"));
    CHECK(reported("frames") == std::ssize(times("serial.mkv")));
    CHECK_FALSE(has_leftovers());
}

TEST_CASE_METHOD(LongFilm, "joined H.264 and HEVC decode cleanly, and are hardly larger") {
    const std::string codec = GENERATE("libx264", "libx265 -x preset=ultrafast");
    shell("ff -f lavfi -i testsrc2=s=96x64:r=25:d=36 $x264 -g 50 in.mp4");
    shell(fmt::format("pixelmill run in.mp4 -o out.mp4 --codec {0} --report report.json; "
                      "pixelmill run in.mp4 -o - --format mp4 --codec {0} > serial.mp4",
                      codec));
    CHECK(reported("segments") == 4);
    CHECK(shell("ff -xerror -i out.mp4 -f null -; ff -xerror -ss 21 -i out.mp4 -f null -").errors.empty());
    CHECK(times("out.mp4") == evenly(900, 40));
    CHECK(psnr("in.mp4", "out.mp4") > psnr("in.mp4", "serial.mp4") - 0.2);
    const auto video_bytes = [&](const std::string& file) {
        return std::stod(shell("ff -i " + file + " -c copy -f rawvideo - | wc -c").output);
    };
    CHECK(video_bytes("out.mp4") < 1.03 * video_bytes("serial.mp4"));
}

TEST_CASE_METHOD(LongFilm, "a short file that is only measured has segments if they are of like lengths") {
    const auto [keyframes, segments] = GENERATE(table<std::string, int>({{"2,4,6", 4}, {"6.5", 0}}));
    shell("ff -t 8 -i in.mp4 $x264 -g 999 -sc_threshold 0 -force_key_frames " + keyframes + " short.mp4");
    shell("pixelmill run short.mp4 -f stats --results cut.jsonl --report report.json; "
          "pixelmill run short.mp4 -f stats --results - | cmp - cut.jsonl");
    CHECK(reported("segments") == (usable_cores() > 1 ? segments : 0));
    CHECK_FALSE(has_leftovers());
}

TEST_CASE_METHOD(LongFilm, "what cannot be cut safely runs in one pass") {
    write("trail.cl", R"(
        __kernel void trail(__read_only image2d_t src, __read_only image2d_t previous_output, __write_only image2d_t dst) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(dst, at, mix(read_imagef(src, at), read_imagef(previous_output, at), 0.9f));
        })");
    const auto [making, arguments] = GENERATE(table<std::string, std::string>({
        {"true", "in.mp4 -f trail.cl"},
        {"ff -i in.mp4 -c copy a.ts; ff -i in.mp4 -c copy -t 20 b.ts; cat b.ts a.ts > twice.ts",
         "twice.ts -f stamp.cl"},
        {"ff -i in.mp4 -c copy -bsf:v noise='amount=eq(n\\,300)' broken.mp4", "broken.mp4 -f stamp.cl"},
    }));
    shell(making);
    CHECK_THAT(filter(arguments + " --jobs 3").errors, Contains("in one pass"));
    CHECK(reported("segments") == 0);
    CHECK(times("out.mkv").size() == static_cast<std::size_t>(reported("frames")));
    CHECK(frames("out.mkv") == in_one_pass(arguments));
    CHECK_FALSE(has_leftovers());
}

TEST_CASE_METHOD(LongFilm, "a run that was killed or ran out of room goes on from its segments") {
    const std::string arguments = "in.mp4 --jobs 1 -f stamp.cl";
    const std::string whole = in_one_pass(arguments);
    SECTION("killed") {
        shell("ff -stream_loop 3 -i in.mp4 -c copy longer.mp4; mv longer.mp4 in.mp4");
        CHECK(attempt(command + arguments + R"( &
              until find . -name '*.segment' | grep -q .; do sleep 0.01; done; kill -KILL $!; wait $!)")
                  .status == 137);
        CHECK_FALSE(std::filesystem::exists(*this / "out.mkv"));
        filter(arguments);
        CHECK(frames("out.mkv") == in_one_pass(arguments));
    }
    SECTION("out of room") {
        const Result result = attempt("ulimit -f $(($(wc -c < serial.mkv) / 2048)); " + command + arguments);
        CHECK(result.status == 1);
        CHECK_THAT(result.errors, Contains("cannot write out.mkv"));
        filter(arguments);
        CHECK(frames("out.mkv") == whole);
    }
    CHECK(reported("frames_reused") > 0);
    CHECK_FALSE(has_leftovers());
}

TEST_CASE_METHOD(LongFilm, "any change starts afresh") {
    const auto [change, more] = GENERATE(table<std::string, std::string>({
        {"touch in.mp4", ""},
        {"sed -i s/251/250/ stamp.cl", ""},
        {"sed -i s/.9/.8/ look.cube", ""},
        {"true", " -x coder=1"},
        {"true", " -f invert"},
        {"find . -name '*.segment' -exec truncate -s -9 {} +", ""},
    }));
    INFO(change << more);
    write("look.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 .9\n");
    const std::string arguments = "in.mp4 -f stamp.cl -f 'lut file=look.cube'";
    filter(arguments + " --shard 1/4");
    shell(change);
    filter(arguments + more);
    CHECK(reported("frames_reused") == 0);
    CHECK_FALSE(has_leftovers());
}

TEST_CASE_METHOD(LongFilm, "shards may run twice and at once, and the plain command does the rest") {
    const std::string arguments = "in.mp4 -f stamp.cl";
    shell(fmt::format(
        "for k in 0 0 2; do {}{} --shard $k/3 & runs+=($!); done; for id in ${{runs[@]}}; do wait $id; done",
        command, arguments));
    CHECK_FALSE(std::filesystem::exists(*this / "out.mkv"));
    filter(arguments);
    CHECK(reported("frames") == 450);
    CHECK(reported("frames_reused") == 330);
    CHECK(frames("out.mkv") == in_one_pass(arguments));

    filter(arguments + " --shard 1/3");
    CHECK_FALSE(has_leftovers());
}

TEST_CASE_METHOD(LongFilm, "two runs with different filters on one output leave one of their films") {
    shell(fmt::format("{0} -f invert & other=$!; {0} -f stamp.cl; wait $other",
                      command + "in.mp4 --overwrite"));
    const std::string film = frames("out.mkv");
    CHECK((film == in_one_pass("in.mp4 -f invert") || film == in_one_pass("in.mp4 -f stamp.cl")));
    shell("find . -name '*.segment' -o -name '*.part' | { ! grep .; }");
}

} // namespace pixelmill::test
