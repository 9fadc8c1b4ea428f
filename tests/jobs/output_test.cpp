#include "tests/jobs/shell_fixture.hpp"

namespace pixelmill::test {

TEST_CASE_METHOD(ShellFixture, "each container has a default codec that keeps the frames and their look") {
    const auto [output, codec] = GENERATE(table<std::string, std::string>({
        {"out.mov", "h264"},
        {"out.mkv", "h264"},
        {"out.webm", "vp9"},
        {"out.avi", "h264"},
        {"out.gif", "gif"},
        {"out.y4m", "rawvideo"},
        {"%03d.png", "png"},
        {"%d.jpg", "mjpeg"},
    }));
    INFO(output);
    shell("ff $video -t 0.4 $x264 in.mp4; pixelmill run in.mp4 -o " + output);
    CHECK(probe(output, "stream=codec_name") == codec);
    CHECK(probe(output, "frame=width:side_data=") == probe("in.mp4", "frame=width:side_data="));
    CHECK(psnr("in.mp4", output) > 28);
}

TEST_CASE_METHOD(ShellFixture, "MP4 has its index first, and the encoder takes options") {
    shell("pixelmill run test:64x48 --duration 1 -o default.mp4; pixelmill run test:64x48 --duration 1 -o "
          "other.mp4 -x crf=30");
    const std::string bytes = read("default.mp4");
    CHECK(bytes.find("moov") < bytes.find("mdat"));
    CHECK_THAT(bytes, Contains("crf=18.0") && Contains("subme=2"));
    CHECK_THAT(read("other.mp4"), Contains("crf=30.0"));
}

TEST_CASE_METHOD(ShellFixture, "pipes work both ways") {
    const std::string format = GENERATE("", "--format mp4", "--format mpegts");
    shell("base; pixelmill run base.mp4 -o - " + format + " | pixelmill run - -o out.mp4");
    CHECK(times("out.mp4").size() == 50);
    CHECK(onset("out.mp4") == Approx(1).margin(0.002));
}

TEST_CASE_METHOD(ShellFixture, "a named pipe is written in place") {
    shell("base; mkfifo pipe.ts; cat pipe.ts > out.ts & pixelmill run base.mp4 -o pipe.ts; wait; test -p "
          "pipe.ts");
    CHECK(times("out.ts").size() == 50);
}

TEST_CASE_METHOD(ShellFixture, "local paths are literal") {
    shell("base; mv base.mp4 cam-12:30:00.mp4; pixelmill run cam-12:30:00.mp4 -o out:1.mp4");
    shell("pixelmill run out:1.mp4 -o shot%20done.jpg; pixelmill run shot%20done.jpg -o 100%.png");
    CHECK(names() == Words{"100%.png", "cam-12:30:00.mp4", "out:1.mp4", "shot%20done.jpg"});
}

TEST_CASE_METHOD(ShellFixture, "an existing file is kept unless --overwrite, and the input always") {
    shell("base; ln -s base.mp4 soft.mp4; ln base.mp4 hard.mp4; echo precious > out.mp4; echo too > 2.png");
    const std::string original = read("base.mp4");
    for (const std::string output :
         {"out.mp4", "%d.png", "base.mp4 --overwrite", "soft.mp4 --overwrite", "hard.mp4 --overwrite"}) {
        const Result result = attempt("pixelmill run base.mp4 -o " + output);
        CHECK(result.status == 1);
        CHECK_THAT(result.errors, Contains(output.ends_with("overwrite") ? "is the input" : "--overwrite"));
    }
    CHECK(read("base.mp4") == original);
    CHECK(read("out.mp4") == "precious\n");
    CHECK(names() == Words{"2.png", "base.mp4", "hard.mp4", "out.mp4", "soft.mp4"});

    shell("pixelmill run base.mp4 -o out.mp4 --overwrite");
    CHECK(times("out.mp4").size() == 50);
}

TEST_CASE_METHOD(ShellFixture, "an output that cannot be made gives its cause and leaves nothing") {
    const auto [arguments, status, cause] = GENERATE(table<std::string, int, const char*>({
        {"-o out.xyz", 2, "cannot tell a format"},
        {"-o out.mp3", 2, "holds no video"},
        {"-o out.mp4 --codec libx246", 2, "did you mean 'libx264'"},
        {"-o out.webm --codec libx264", 2, "cannot hold h264"},
        {"-o out.png --codec libx264", 2, "named like a png"},
        {"-o out.mp4 -x crff=1", 2, "did you mean 'crf'"},
        {"-o out.mp4 -x crf=fine", 2, "crf=fine"},
        {"-o missing/out.mp4", 1, "missing/out.mp4: No such file"},
        {"-o /dev/full", 1, "No space left"},
    }));
    const Result result = attempt("pixelmill run test:64x48 " + arguments);
    CHECK(result.status == status);
    CHECK_THAT(result.errors, Contains(cause));
    CHECK(names().empty());
}

TEST_CASE_METHOD(ShellFixture, "a file with no index is refused") {
    const Result result = attempt("base; head -c 30000 base.mp4 > in.mp4; pixelmill run in.mp4 -o out.mp4");
    CHECK(result.status == 1);
    CHECK_THAT(result.errors, Contains("in.mp4") && Contains("no index"));
    CHECK(names() == Words{"base.mp4", "in.mp4"});
}

TEST_CASE_METHOD(ShellFixture, "what decodes of a file that breaks off is kept, and the run fails") {
    const std::string format = GENERATE("mp4 -movflags faststart", "matroska", "mpegts", "avi");
    INFO(format);
    shell("ff $video $sound $x264 -f " + format + " whole; head -c $(($(wc -c < whole) / 2 | 1)) whole > in");
    const Result result = attempt("pixelmill run in -o out.mp4");
    CHECK(result.status == 1);
    CHECK_THAT(result.errors, Contains("in breaks off at"));
    CHECK(times("out.mp4").size() > 15);
}

TEST_CASE_METHOD(ShellFixture, "a few bad packets are counted, and the file is finished") {
    shell(R"(base; ff -i base.mp4 -c copy -bsf:v 'noise=amount=eq(n\,20)' in.mp4)");
    CHECK_THAT(shell("pixelmill run in.mp4 -o out.mp4").errors, Contains("damaged packet"));
    CHECK(times("out.mp4").size() >= 48);
}

TEST_CASE_METHOD(ShellFixture, "a damaged packet of copied sound does not stop the job") {
    shell("ff $video $sound $x264 -c:a aac whole.ts");
    std::string bytes = read("whole.ts");
    bytes.at(bytes.find("\xFF\xF1\x4C\x40", bytes.size() / 2) + 2) =
        '\x7C'; // No sample rate has this number.
    write("in.ts", bytes);
    shell("pixelmill run in.ts -o out.mp4");
    CHECK(times("out.mp4").size() == 50);
    CHECK(number("out.mp4", "stream=nb_frames", "a") > 90);
}

TEST_CASE_METHOD(ShellFixture, "Ctrl-C leaves nothing") {
    const Result result =
        attempt(R"(set -m; "$program" run test:64x48 --input-option duration=inf -o out.mp4 &
                                     until find . -size +100c -type f | grep -q .; do sleep 0.05; done; kill -INT $!; wait $!)");
    CHECK(result.status == 130);
    CHECK(names().empty());
}

TEST_CASE_METHOD(ShellFixture, "Ctrl-C ends a live input, and keeps its recording") {
    shell(
        R"(set -m; ff -re -f lavfi -i testsrc2=s=640x480:r=25:d=60 $x264 -tune zerolatency -f mpegts -listen 1 "unix://$PWD/camera" &
             until test -S camera; do sleep 0.05; done
             "$program" run "unix://$PWD/camera" -o out.mp4 --codec mjpeg & run=$!
             until find . -name '*.part' -size +0 | grep -q .; do kill -0 $run; sleep 0.05; done
             kill -INT $run; wait $run; wait)");
    CHECK_FALSE(times("out.mp4").empty());
}

} // namespace pixelmill::test
