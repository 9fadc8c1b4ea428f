#include "tests/jobs/shell_fixture.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace pixelmill::test {
namespace {

struct AudioStudio : ShellFixture {
    /// Of the decoded samples, at 32 bits.
    [[nodiscard]] std::string samples(const std::string& file) const {
        return shell("ff -i " + file + " -map 0:a -c:a pcm_s32le -f md5 -").output;
    }

    /// For each channel, 'x' if there is something to hear on it, and otherwise '-'.
    [[nodiscard]] std::string audible_channels(const std::string& file) const {
        const std::string bytes = shell("ff -i " + file + " -map 0:a -f f32le -").output;
        std::vector<float> levels(bytes.size() / sizeof(float));
        std::memcpy(levels.data(), bytes.data(), levels.size() * sizeof(float));
        std::string channels(static_cast<std::size_t>(number(file, "stream=channels", "a")), '-');
        for (std::size_t i = 0; i < levels.size(); ++i)
            if (std::abs(levels[i]) > 0.05)
                channels[i % channels.size()] = 'x';
        return channels;
    }
};

} // namespace

TEST_CASE_METHOD(AudioStudio, "AAC from MPEG-TS is copied into every container") {
    // The config of quad does not fit in an ADTS header, and comes inside the first packet.
    const std::string layout = GENERATE("mono", "quad");
    shell("ff $video $sound $x264 -c:a aac -af aformat=channel_layouts=" + layout + " in.ts");
    const std::string original = samples("in.ts");
    shell("pixelmill run in.ts -o - --format mp4 | cat > fragmented.mp4");
    CHECK(samples("fragmented.mp4") == original);
    shell("pixelmill run in.ts -o - | cat > piped.mkv");
    CHECK(samples("piped.mkv") == original);
    for (const std::string output : {"out.mp4", "out.mkv", "out.ts", "out.flv", "out.nut"}) {
        INFO(output);
        shell("pixelmill run in.ts -o " + output);
        CHECK(samples(output) == original);
    }
}

TEST_CASE_METHOD(AudioStudio, "MXF keeps 24-bit audio, whether it is copied or converted") {
    const auto [input, codec] = GENERATE(table<std::string, std::string>(
        {{"in.mxf", "pcm_s24le"}, {"in.mov", "pcm_s24be"}, {"in.mkv", "flac -sample_fmt s32"}}));
    shell(fmt::format("ff $video $sound -c:v mpeg2video -c:a {} {}", codec, input));
    shell("pixelmill run " + input + " -o out.mxf");
    CHECK(probe("out.mxf", "stream=codec_name", "a") == "pcm_s24le");
    CHECK(samples("out.mxf") == samples(input));
}

TEST_CASE_METHOD(AudioStudio, "VOB keeps AC-3, and gets it for other surround audio") {
    shell("ff $video $sound -c:a ac3 -ac 6 in.vob; pixelmill run in.vob -o out.vob");
    CHECK(probe("out.vob", "stream=codec_name,channels", "a") == "ac3 6");
    CHECK(samples("out.vob") == samples("in.vob"));
    shell("ff $video $sound $x264 -c:a aac -ac 6 in.mp4; pixelmill run in.mp4 -o converted.vob");
    CHECK(probe("converted.vob", "stream=codec_name,channels", "a") == "ac3 6");
}

TEST_CASE_METHOD(AudioStudio, "16 channels are all kept, or the lost ones are named") {
    shell("ff $video $sound $x264 -af 'pan=16c|c0=c0|c15=c0' -c:a pcm_s24le in.mov");
    for (const std::string output : {"out.mp4", "out.mov", "out.mkv", "out.mxf"}) {
        INFO(output);
        shell("pixelmill run in.mov -o " + output);
        CHECK(audible_channels(output) == "x--------------x");
    }
    CHECK_THAT(shell("pixelmill run in.mov -o out.ts").errors, Contains("leaving out channels 9 to 16"));
    CHECK(audible_channels("out.ts") == "x-------");
}

TEST_CASE_METHOD(AudioStudio, "conversion loses no channel of a small layout") {
    // Matroska does not say which speaker a channel of PCM is for.
    shell(
        "ff $video $sound $x264 -af 'pan=3c|c2=c0' -c:a pcm_s16le in.mkv; pixelmill run in.mkv -o three.mp4");
    CHECK(audible_channels("three.mp4") == "--x");
    shell("ff $video -f lavfi -i 'aevalsrc=0|0|sin(300*t)/2:c=2.1:d=2' $x264 -c:a pcm_s16le in.mov; "
          "pixelmill run in.mov -o bass.mp4");
    CHECK(audible_channels("bass.mp4") == "---x--");
}

TEST_CASE_METHOD(AudioStudio, "converted audio stays in step over a pause and a change of format") {
    shell("ff $video $sound $x264 -af 'aselect=not(between(t\\,0.3\\,0.8))' -c:a pcm_s16le paused.mkv; "
          "pixelmill run paused.mkv -o paused.mp4");
    CHECK(onset("paused.mp4") == Approx(1).margin(0.003));

    shell("ff -f lavfi -i anullsrc=r=32000:cl=mono -t 0.5 -f mp2 - > parts.mp2; "
          "ff $sound -ac 2 -f mp2 - >> parts.mp2; "
          "ff $video -i parts.mp2 $x264 -c:a copy changing.ts; pixelmill run changing.ts -o changing.webm");
    CHECK(number("changing.webm", "format=duration") > 2.4);
    CHECK(audible_channels("changing.webm").starts_with("x"));
}

TEST_CASE_METHOD(AudioStudio, "--no-audio leaves out the audio alone, in one pass and in segments") {
    const std::string length = GENERATE("2", "26");
    write("a.srt", "1\n00:00:00,200 --> 00:00:01,500\nhello\n");
    shell("ff -f lavfi -i testsrc2=s=64x48:r=5:d=" + length +
          " $sound -i a.srt -map 0 -map 1 -map 1 -map 2 $x264 -g 10 -c:a flac in.mkv");
    CHECK_THAT(shell("pixelmill run in.mkv -o out.mkv --no-audio").errors, !Contains("leaving out"));
    CHECK(probe("out.mkv", "stream=codec_type", "") == "video, subtitle");
}

TEST_CASE_METHOD(AudioStudio, "a batch with --no-audio does not take an output with audio for done") {
    shell("base; mkdir in; mv base.mp4 in; pixelmill run in -o out/");
    CHECK(attempt("pixelmill run in -o out/ --no-audio").status == 1);
    shell("pixelmill run in -o out/ --no-audio --overwrite");
    CHECK(probe("out/base.mp4", "stream=codec_type", "") == "video");
}

} // namespace pixelmill::test
