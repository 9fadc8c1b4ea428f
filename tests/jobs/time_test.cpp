#include "tests/jobs/shell_fixture.hpp"

namespace pixelmill::test {

TEST_CASE_METHOD(ShellFixture, "every frame comes out at its time, with the sound copied") {
    shell("base; pixelmill run base.mp4 -o out.mp4 -f copy");
    CHECK(times("out.mp4") == evenly(50, 40));
    CHECK(sound("out.mp4") == sound("base.mp4"));
    CHECK(psnr("base.mp4", "out.mp4") > 28);
    CHECK(names() == Words{"base.mp4", "out.mp4"});
}

TEST_CASE_METHOD(ShellFixture, "a variable rate is kept") {
    shell(
        R"sh(ff -f lavfi -i testsrc2=s=320x240:r=30:d=3 $sound -vf "select='lt(t,1)+not(mod(n,5))'" -fps_mode vfr $x264 -bf 0 in.mp4
             pixelmill run in.mp4 -o out.mp4)sh");
    CHECK(times("out.mp4").size() == 42);
    CHECK(times("out.mp4") == times("in.mp4"));
    CHECK(onset("out.mp4") == Approx(1).margin(0.002));
}

TEST_CASE_METHOD(ShellFixture, "a picture that starts late stays in step with the sound") {
    const std::string output = GENERATE("out.mp4", "out.mkv", "out.webm", "out.ts");
    shell("base; ff -itsoffset 0.4 -i base.mp4 -i base.mp4 -map 0:v -map 1:a -c copy in.mkv; pixelmill run "
          "in.mkv -o " +
          output);
    CHECK(onset(output) == Approx(0.6).margin(0.003));
}

TEST_CASE_METHOD(ShellFixture, "an edit list hides frames and sound") {
    const std::string output = GENERATE("out.mp4", "out.mkv");
    shell("base; ff -ss 0.6 -i base.mp4 -c copy in.mp4; pixelmill run in.mp4 -o " + output);
    CHECK(times(output).size() == 35);
    CHECK(times(output).front() < 50);
    CHECK(onset(output) == Approx(0.4).margin(0.002));
}

TEST_CASE_METHOD(ShellFixture, "missing, wrapping and backward timestamps become even ones") {
    const auto [making, frames] = GENERATE(table<std::string, long>({
        {"ff $video -c:v mpeg4 -bf 2 -q:v 4 -f avi in", 50},
        {"ff $video $x264 -f h264 in", 50},
        {"ff $video $x264 -output_ts_offset 95441.3 -f mpegts in", 50},
        {"ff $video $x264 half.ts; cat half.ts half.ts > in", 100},
        {"ff $video $x264 -x264-params open-gop=1:keyint=24:min-keyint=24:scenecut=0:bframes=3:b-adapt=0 -f "
         "mp4 in",
         50},
    }));
    INFO(making);
    shell(making + "; pixelmill run in -o out.mp4 --jobs 3");
    CHECK(times("out.mp4") == evenly(frames, 40));
}

TEST_CASE_METHOD(ShellFixture, "--start and --duration are exact to the frame, and cut the sound to match") {
    const std::string input = GENERATE("in.mp4", "in.ts");
    shell(
        R"(ff -f lavfi -i color=s=64x48:r=25:d=4,geq=16+2*N:128:128 -f lavfi -i 'aevalsrc=gte(t\,3)*sin(2765*t)/2:d=4' $x264 -g 20 base.mp4
             ff -i base.mp4 -c copy )" +
        input);
    const std::string start = input == "in.ts" ? "2.62" : "2.6"; // Its clock starts with the sound's lead-in.
    shell("pixelmill run " + input + " -o out.mp4 --duration 1 --start " + start);
    CHECK(times("out.mp4") == evenly(25, 40));
    CHECK(in_chain("out.mp4")[1] == Approx(2 * 65 * 255 / 219.0).margin(1));
    CHECK(onset("out.mp4") == Approx(0.4).margin(0.002));
    CHECK(number("out.mp4", "stream=duration", "a") == Approx(1).margin(0.002));
}

TEST_CASE_METHOD(ShellFixture, "a start far from a keyframe gives the very frames of a whole run") {
    const std::string input = GENERATE("in.mp4", "in.mkv");
    const Result result =
        shell("ff -f lavfi -i testsrc2=s=64x48:r=25:d=4 $x264 -g 999 -bf 8 -x264-params b-adapt=0 " + input +
              "; in=" + input + R"(
        pixelmill run $in -o - --format rgba | tail -c +$((77 * 64 * 48 * 4 + 1)) > expected
        pixelmill run $in -o - --format rgba --start 3.08 | cmp - expected)");
    CHECK_THAT(result.errors, !Contains("damaged"));
}

TEST_CASE_METHOD(ShellFixture, "a GIF has every frame, in order and at its time") {
    shell("ff -f lavfi -i color=s=64x48:r=10:d=1,geq=16+20*N:128:128 $x264 in.mp4; pixelmill run in.mp4 -o "
          "out.gif");
    CHECK(times("out.gif") == evenly(10, 100));
    const std::string levels = shell("ff -i out.gif -vf scale=1:1 -pix_fmt gray -f rawvideo -").output;
    REQUIRE(levels.size() == 10);
    for (int frame = 0; frame < 10; ++frame)
        CHECK(static_cast<unsigned char>(levels[frame]) == Approx(20 * frame * 255 / 219.0).margin(3));
}

TEST_CASE_METHOD(ShellFixture, "a start past the end is an error") {
    const Result result = attempt("base; pixelmill run base.mp4 -o out.mp4 --start 5");
    CHECK(result.status == 1);
    CHECK_THAT(result.errors, Contains("base.mp4 ends before the start"));
    CHECK(names() == Words{"base.mp4"});
}

} // namespace pixelmill::test
