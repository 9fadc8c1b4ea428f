#include "tests/jobs/shell_fixture.hpp"

#include <fmt/core.h>

namespace pixelmill::test {
namespace {

constexpr const char* two_cues = "1\n00:00:00,400 --> 00:00:00,800\ncafé\n\n"
                                 "2\n00:00:01,200 --> 00:00:01,600\n<i>two</i>\nlines\n";

struct SubtitleStudio : ShellFixture {
    static constexpr std::size_t width = 320;
    static constexpr std::size_t frame_bytes = width * 240 * 4;

    SubtitleStudio() {
        write("a.srt", two_cues);
        shell("ff -f lavfi -i color=black:s=320x240:r=5:d=2 $x264 in.mp4");
    }

    /// The frames of `pixelmill run`, as RGBA.
    [[nodiscard]] std::string drawn(const std::string& arguments) const {
        return shell("pixelmill run " + arguments + " -o - --format rgba").output;
    }

    /// For each frame, 'x' if something is drawn on it, and otherwise '-'.
    [[nodiscard]] static std::string marks(const std::string& frames) {
        std::string result(frames.size() / frame_bytes, '-');
        for (std::size_t red = 0; red < frames.size(); red += 4)
            if (frames[red] != 0)
                result[red / frame_bytes] = 'x';
        return result;
    }

    [[nodiscard]] std::string refusal(const std::string& arguments) const {
        const Result result = attempt("pixelmill run " + arguments + " -o refused.mp4");
        CHECK(result.status == 2);
        CHECK(!exists(path() / "refused.mp4"));
        return result.errors;
    }
};

} // namespace

TEST_CASE_METHOD(SubtitleStudio, "subtitles show for just their time, at the bottom, from any start") {
    const std::string whole = drawn("in.mp4 -f 'subtitles file=a.srt'");
    CHECK(marks(whole) == "--xx--xx--");
    CHECK((whole.substr(2 * frame_bytes, frame_bytes * 3 / 4) == whole.substr(0, frame_bytes * 3 / 4)));
    CHECK((drawn("in.mp4 --start 0.6 -f 'subtitles file=a.srt'") == whole.substr(3 * frame_bytes)));

    // The clock of MPEG-TS does not start at 0.
    shell("ff -i in.mp4 -c copy in.ts");
    CHECK((drawn("in.ts --start 1.3 -f 'subtitles file=a.srt'") == whole.substr(7 * frame_bytes)));
}

TEST_CASE_METHOD(SubtitleStudio, "subtitle files are read as editors save them") {
    const std::string plain = drawn("in.mp4 -f 'subtitles file=a.srt'");
    shell(R"(printf '\xef\xbb\xbf' > windows.srt; sed 's/$/\r/' a.srt >> windows.srt
             iconv -f UTF-8 -t UTF-16 a.srt > wide.srt; iconv -f UTF-8 -t CP1252 a.srt > old.srt
             ff -i a.srt a.vtt)");
    for (const char* file : {"windows.srt", "wide.srt", "old.srt encoding=windows-1252", "a.vtt"}) {
        INFO(file);
        CHECK((drawn(fmt::format("in.mp4 -f 'subtitles file={}'", file)) == plain));
    }
    CHECK_THAT(refusal("in.mp4 -f 'subtitles file=old.srt'"), Contains("old.srt") && Contains("encoding="));
}

TEST_CASE_METHOD(SubtitleStudio, "ASS keeps its styles and positions") {
    write("a.ass", "\xef\xbb\xbf[Script Info]\r\nScriptType: v4.00+\r\nPlayResX: 160\r\nPlayResY: 120\r\n"
                   "[V4+ Styles]\r\nFormat: Name, Fontname, Fontsize, PrimaryColour, Alignment\r\n"
                   "Style: Sign,Arial,20,&H000080FF,7\r\n[Events]\r\n"
                   "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\r\n"
                   "Dialogue: 0,0:00:00.00,0:00:01.00,Sign,,0,0,0,,{\\pos(10,5)\\p1}m 0 0 l 8 0 8 8 0 8\r\n");
    const std::string arguments = "in.mp4 -f 'subtitles file=a.ass'";
    CHECK(in_chain(arguments, 18 * width + 28) == Rgba{255, 128, 0, 255});
    CHECK(in_chain(arguments, 18 * width + 40) == Rgba{0, 0, 0, 255});
}

TEST_CASE_METHOD(SubtitleStudio, "subtitles keep their shape on pixels that are not square") {
    const auto ink = [&](const std::string& file) {
        const std::string frame =
            drawn(file + " -f 'subtitles file=a.srt size=40'").substr(2 * frame_bytes, frame_bytes);
        double sum = 0;
        for (std::size_t red = 0; red < frame.size(); red += 4)
            sum += static_cast<unsigned char>(frame[red]);
        return sum;
    };
    shell("ff -i in.mp4 -vf setsar=2 $x264 wide.mp4");
    CHECK(ink("wide.mp4") == Approx(ink("in.mp4") / 2).epsilon(0.1));
}

TEST_CASE_METHOD(SubtitleStudio, "the input's own subtitle track is chosen by default, number or language") {
    write("b.srt", "1\n00:00:00,000 --> 00:00:00,200\neins\n");
    const std::string input = GENERATE("tracks.mkv", "tracks.mp4");
    shell(fmt::format(
        "ff -i in.mp4 -i b.srt -i a.srt -map 0 -map 1 -map 2 -c:v copy -c:s {} -disposition:s:0 0 "
        "-disposition:s:1 default -metadata:s:s:0 language=ger {}",
        input == "tracks.mkv" ? "srt" : "mov_text", input));
    const std::string whole = drawn(input + " -f subtitles");
    CHECK(marks(whole) == "--xx--xx--");
    CHECK((drawn(input + " --start 0.6 -f 'subtitles track=2'") == whole.substr(3 * frame_bytes)));
    CHECK(marks(drawn(input + " -f 'subtitles track=ger'")) == "x---------");
    CHECK_THAT(refusal(input + " -f 'subtitles track=fre'"), Contains("it has 1 (ger), 2"));
}

TEST_CASE_METHOD(SubtitleStudio, "ASS in Matroska is drawn with the attached font") {
    // The copy has a name that no installed font has.
    std::string font = shell("cat \"$(fc-match -f '%{file}' 'DejaVu Serif')\"").output;
    const std::string name("\0D\0e\0j\0a\0V\0u", 12);
    for (auto at = font.find(name); at != std::string::npos; at = font.find(name, at))
        font[at + 1] = 'X';
    write("font.ttf", font);
    write("a.srt", "1\n00:00:00,000 --> 00:00:01,000\nserifs\n");
    shell("ff -i a.srt a.ass; sed 's/Arial/DejaVu Serif/' a.ass > installed.ass; sed -i 's/Arial/XejaVu "
          "Serif/' a.ass;"
          "ff -i in.mp4 -i a.ass -c copy -attach font.ttf -metadata:s:t mimetype=font/ttf in.mkv");
    const std::string attached = drawn("in.mkv -f subtitles");
    CHECK((attached == drawn("in.mp4 -f 'subtitles file=installed.ass'")));
    CHECK((attached != drawn("in.mp4 -f 'subtitles file=a.ass'")));
}

TEST_CASE_METHOD(SubtitleStudio, "overlapping subtitles are the same in segments as in one pass") {
    // The second outlasts the first, which has pushed it up, and lasts into the next segment.
    write("long.srt",
          "1\n00:00:07,000 --> 00:00:09,000\nfirst\n\n2\n00:00:08,000 --> 00:00:22,000\nsecond\n");
    shell("ff -f lavfi -i color=black:s=320x240:r=2:d=32 -i long.srt $x264 -g 4 -c:s srt long.mkv");
    const std::string run = "pixelmill run long.mkv --start 1 -f subtitles --codec ffv1 ";
    shell(run + "-o - | cat > whole.mkv; " + run + "--jobs 3 -o cut.mkv --report report.json");
    CHECK(reported("segments") > 1);
    CHECK(frames("cut.mkv") == frames("whole.mkv"));
    CHECK(marks(drawn("cut.mkv --start 5 --duration 2")) == "--xx");
}

TEST_CASE_METHOD(SubtitleStudio, "subtitles that cannot be drawn are refused with the cause") {
    CHECK_THAT(refusal("in.mp4 -f subtitles"), Contains("in.mp4 has no subtitles"));
    CHECK_THAT(refusal("test:size=320x240 -f subtitles"), Contains("give file="));
    write("bad.ass", "[Script Info]\n[Events]\nDialogue: 0,soon,later,Default,,0,0,0,,hello\n");
    CHECK_THAT(refusal("in.mp4 -f 'subtitles file=bad.ass'"), Contains("bad.ass has no subtitle"));
    // A playlist would have another file read.
    write("list.srt", "ffconcat version 1.0\nfile a.srt\n");
    CHECK_THAT(refusal("in.mp4 -f 'subtitles file=list.srt'"), Contains("list.srt is not SRT"));

    write("pixelmill.toml", "[streams.door]\ninput = 'test:'\nfilters = ['subtitles']\n");
    CHECK_THAT(attempt("pixelmill serve --check --config pixelmill.toml").errors, Contains("give file="));
}

} // namespace pixelmill::test
