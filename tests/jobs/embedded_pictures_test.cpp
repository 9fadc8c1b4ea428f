#include "tests/jobs/shell_fixture.hpp"

namespace pixelmill::test {

TEST_CASE_METHOD(ShellFixture, "a picture under another name or in a tag does not leave with a masked file") {
    const std::string length = GENERATE("2", "26"); // In one pass, and in segments.
    const std::string extension = GENERATE("mkv", "mov");
    shell("ff -f lavfi -i testsrc2=s=64x48:r=5:d=" + length +
          " -f lavfi -i sine=d=2 $x264 -g 10 plain.mkv; "
          "ff -i plain.mkv -frames:v 1 -s 16x16 scene.jpg; line=$(base64 -w0 scene.jpg); "
          "ff -i plain.mkv -c:v copy -c:a aac -attach scene.jpg -metadata:s:t:0 "
          "mimetype=application/octet-stream "
          "-attach $(fc-match -f '%{file}' 'DejaVu Sans') -metadata:s:t:1 mimetype=font/ttf "
          "-metadata title='The yard' -metadata METADATA_BLOCK_PICTURE=$line -metadata:s:a:0 COVERART=$line "
          "-metadata xmp=\"<xmpGImg:image>$(base64 scene.jpg)</xmpGImg:image>\" -metadata:s:v:0 note=$line "
          "in.mkv");
    const std::string output = "out." + extension;
    const Result result = shell("pixelmill run in.mkv -o " + output + " -f 'mask polygon=0,0,1,0,1,1'");
    CHECK_THAT(result.errors, Contains("leaving out the tag 'METADATA_BLOCK_PICTURE'"));

    const std::string written = read(output);
    CHECK(written.find(read("scene.jpg").substr(0, 32)) == std::string::npos);
    CHECK(written.find(shell("base64 scene.jpg").output.substr(0, 32)) == std::string::npos);
    CHECK(probe(output, "format_tags=title", "") == "The yard");
    CHECK(probe(output, "stream=codec_name", "a") == "aac");
    CHECK(probe(output, "stream_tags=mimetype", "t") == (extension == "mkv" ? "font/ttf" : ""));
}

} // namespace pixelmill::test
