#include "tests/jobs/shell_fixture.hpp"

#include <fmt/core.h>

namespace pixelmill::test {

TEST_CASE_METHOD(ShellFixture, "tracks, languages, chapters and attachments are kept, converted or named") {
    write("subtitle.srt", "1\n00:00:00,200 --> 00:00:01,500\nhello\n");
    write("chapters.txt", ";FFMETADATA1\ntitle=Film\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=1\ntitle=one\n"
                          "[CHAPTER]\nTIMEBASE=1/1\nSTART=1\nEND=2\ntitle=two\n");
    shell("base; ff -i base.mp4 -i subtitle.srt -i chapters.txt -map 0:v -map 0:a -map 0:a -map 1 "
          "-map_chapters 2 "
          "-map_metadata 2 -c copy -metadata:s:a:0 language=eng -metadata:s:a:1 language=jpn -attach "
          "subtitle.srt "
          "-metadata:s:t mimetype=text/plain in.mkv");
    const auto [output, subtitles] = GENERATE(table<std::string, std::string>(
        {{"out.mkv", "subrip"}, {"out.mp4", "mov_text"}, {"out.webm", "webvtt"}}));

    const std::string log = shell("pixelmill run in.mkv -o " + output).errors;
    CHECK(probe(output, "stream_tags=language", "a") == "eng, jpn");
    CHECK(probe(output, "stream=codec_name", "s") == subtitles);
    CHECK_THAT(shell("ff -i " + output + " -f srt -").output, Contains("hello") && Contains("00:00:00,2"));
    CHECK(probe(output, "chapter_tags=title:format_tags=title") == "one, two, Film");
    if (output == "out.mkv")
        CHECK(probe(output, "stream_tags=filename", "t") == "subtitle.srt");
    else
        CHECK(log.find("leaving out the attachment subtitle.srt") < log.find("filtering on"));
}

TEST_CASE_METHOD(ShellFixture, "the timecode is kept, and moves with the start") {
    shell("base; ff -i base.mp4 -c copy -timecode 01:00:00:00 in.mov; pixelmill run in.mov -o out.mp4 "
          "--start 1.2");
    CHECK(probe("out.mp4", "stream_tags=timecode") == "01:00:01:05");
}

TEST_CASE_METHOD(ShellFixture, "sound that the container cannot hold is converted, in step") {
    const std::string sound = GENERATE("-c:a pcm_alaw -ar 8000", "-c:a flac -ac 6");
    shell("ff $video $sound $x264 " + sound + " in.mkv; pixelmill run in.mkv -o out.mp4");
    CHECK(probe("out.mp4", "stream=codec_name,channels", "a") ==
          "aac " + probe("in.mkv", "stream=channels", "a"));
    CHECK(onset("out.mp4") == Approx(1).margin(0.003));
    CHECK(number("out.mp4", "stream=duration", "a") == Approx(2).margin(0.01));
}

TEST_CASE_METHOD(ShellFixture, "closed captions inside the bitstream are kept") {
    using namespace std::string_literals;
    shell("ff $video $x264 -bf 0 -x264-params aud=1:slices=1 plain.h264");
    // After each access unit's delimiter, an SEI message with one pair of bytes that counts the frames.
    std::string stream = read("plain.h264");
    const std::string delimiter = "\0\0\1\x09"s;
    char count = 'A';
    for (auto at = stream.find(delimiter); at != std::string::npos; at = stream.find(delimiter, at + 1))
        stream.insert(at + 5, "\0\0\1\x06\x04\x0e\xb5\0\x31GA94\x03\x41\xff\xfc\x80"s + count++ + "\xff\x80");
    write("in.h264", stream);

    shell("pixelmill run in.h264 -o out.mp4 -f sharpen");
    const auto captions = [&](const std::string& file) {
        return shell("ff -f lavfi -i 'movie=" + file + "[out0+subcc]' -map 0:s -c copy -f data -").output;
    };
    CHECK(captions("out.mp4").size() == 3 * 50);
    CHECK(captions("out.mp4") == captions("in.h264"));
}

TEST_CASE_METHOD(ShellFixture, "a date in a text is that of the recording") {
    shell("base; ff -i base.mp4 -c copy -metadata creation_time=2021-03-04T05:06:07Z tagged.mp4; "
          "touch -d '2021-03-04 05:06:07 UTC' base.mp4");
    const std::string film = GENERATE("tagged.mp4", "base.mp4");
    for (const auto& [text, picture] : {std::pair{"%F_%T", "out.png"}, {"2021-03-04_05:06:08", "plain.png"}})
        shell(
            fmt::format("TZ=UTC pixelmill run {} --start 1.2 -f 'text text={}' -o {}", film, text, picture));
    CHECK((read("out.png") == read("plain.png")));
}

TEST_CASE_METHOD(ShellFixture, "a further video track is dropped, and named") {
    shell("base; ff -i base.mp4 -map 0:v -map 0:v -c copy in.mkv");
    CHECK_THAT(shell("pixelmill run in.mkv -o out.mkv").errors, Contains("leaving out video track 1"));
    CHECK(probe("out.mkv", "stream=index", "v") == "0");
}

TEST_CASE_METHOD(ShellFixture, "cover art is carried along, and never taken for the video") {
    shell("base; flat red 600x600 -frames:v 1 cover.jpg");
    shell("ff $sound -i cover.jpg -map 0 -map 1 -c:v copy -disposition:v attached_pic in.mp3");
    const Result result = attempt("pixelmill run in.mp3 -o out.mp4");
    CHECK(result.status == 1);
    CHECK_THAT(result.errors, Contains("in.mp3 holds no video"));

    const std::string output = GENERATE("out.mp4", "out.mkv");
    shell("ff -i cover.jpg -i base.mp4 -map 0 -map 1 -c copy -disposition:v:0 attached_pic in.mp4; pixelmill "
          "run in.mp4 -o " +
          output);
    CHECK(probe(output, "stream=width:stream_disposition=attached_pic", "v") == "320 0, 600 1");
}

TEST_CASE_METHOD(ShellFixture, "no thumbnail of the scene leaves with a masked film") {
    const std::string length = GENERATE("2", "26"); // In one pass, and in segments.
    shell("ff -f lavfi -i testsrc2=s=64x48:r=5:d=" + length +
          " $x264 -g 10 film.mp4; "
          "for kind in jpg webp; do ff -i film.mp4 -frames:v 1 scene.$kind; done; echo notes > notes.txt");
    shell("ff -i film.mp4 -i scene.jpg -map 0 -map 1 -c copy -disposition:v:1 attached_pic in.mp4");
    shell(
        "ff -i film.mp4 -c copy -attach scene.jpg -attach scene.webp -attach notes.txt -metadata:s:t:0 "
        "mimetype=image/jpeg -metadata:s:t:1 mimetype=image/webp -metadata:s:t:2 mimetype=text/plain in.mkv");

    const std::string mask = " -f 'mask polygon=0,0,1,0,1,1'";
    CHECK_THAT(shell("pixelmill run in.mp4 -o out.mp4" + mask).errors, Contains("leaving out the cover art"));
    CHECK(probe("out.mp4", "stream=codec_name", "") == "h264");
    shell("pixelmill run in.mkv -o out.mkv" + mask);
    CHECK(probe("out.mkv", "stream=index", "v") == "0");
    CHECK(probe("out.mkv", "stream_tags=filename", "t") == "notes.txt");
}

} // namespace pixelmill::test
