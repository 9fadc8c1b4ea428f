#include "tests/jobs/shell_fixture.hpp"

namespace pixelmill::test {
namespace {

class Archive : public ShellFixture {
public:
    Archive() { shell("flat red 64x48 $x264 -pix_fmt yuv420p clip.mp4; mkdir -p in/trip"); }

    /// The visible files, with spaces between them.
    [[nodiscard]] std::string tree(const std::string& folder = "out") const {
        return shell("cd " + folder +
                     "; find . -name '.?*' -prune -o -type f -printf '%P\\n' | LC_ALL=C sort | xargs echo -n")
            .output;
    }
};

} // namespace

TEST_CASE_METHOD(
    Archive, "a batch mirrors the tree, passes over sidecars, keeps times, and goes on after a bad file") {
    shell("cp clip.mp4 in/a.mp4; cp clip.mp4 in/trip/B.MOV; cp clip.mp4 in/a.LRV; cp clip.mp4 in/._a.mp4; "
          "ff -i clip.mp4 -frames:v 1 photo.jpg; mv photo.jpg in/100%done.jpg; echo notes > in/a.xmp; echo "
          "no > in/bad.mp4; "
          "touch -d '2020-02-03 04:05:06.7' in/a.mp4");
    const Result result = attempt("pixelmill run in -o out --ext mkv -f invert --report report.json");
    CHECK(result.status == 1);
    CHECK_THAT(result.errors, Contains("in/bad.mp4") && !Contains("error: cannot read in/a."));
    CHECK(tree() == "100%done.jpg a.mkv trip/B.mkv");
    CHECK(last_write_time(path() / "out/a.mkv") == last_write_time(path() / "in/a.mp4"));
    CHECK(distance(in_chain("out/trip/B.mkv"), {0, 255, 255, 255}) <= 3);
    CHECK(reported("frames") == 11);
}

TEST_CASE_METHOD(Archive, "two inputs never share an output") {
    shell("mkdir other; for name in in/a.mp4 in/a.mov in/a.mkv in/b.mp4 other/b.mp4; do cp clip.mp4 $name; "
          "done");
    shell("pixelmill run in other/b.mp4 -o out --ext mkv");
    CHECK(tree() == "a.mkv a.mov.mkv a.mp4.mkv in/b.mkv other/b.mkv");
}

TEST_CASE_METHOD(Archive, "no output replaces an input") {
    shell("cp clip.mp4 in/a.mp4; cp clip.mp4 in/a.mkv");
    CHECK(attempt("pixelmill run in -o in --overwrite").status == 2);
    CHECK(attempt("pixelmill run in/a.mp4 in/a.mkv -o in --overwrite").status == 1);
    CHECK(attempt("pixelmill run in/a.mp4 in/a.mkv -o out.mp4").status == 2);
    CHECK(read("in/a.mp4") == read("clip.mp4"));

    shell("pixelmill run in -o in/out; pixelmill run in -o in/out");
    CHECK(tree("in") == "a.mkv a.mp4 out/a.mkv out/a.mp4");
}

TEST_CASE_METHOD(Archive, "only what was finished with the same settings is skipped") {
    const std::string command = "pixelmill run in -o out --report report.json ";
    shell("cp clip.mp4 in/a.mp4; " + command + "; cp clip.mp4 in/b.mp4; " + command);
    CHECK(reported("files/skipped") == 1);
    CHECK(reported("files/filtered") == 1);

    const Result other = attempt(command + "-f invert");
    CHECK(other.status == 1);
    CHECK_THAT(other.errors, Contains("out/a.mp4 exists, but was made with other settings"));
    shell(command + "-f invert --overwrite");
    CHECK(reported("files/filtered") == 2);
    CHECK(attempt(command).status == 1);
}

TEST_CASE_METHOD(Archive, "a receipt that users have stored is still honoured") {
    write("in/a.ppm", "P6\n1 1\n255\nabc");
    shell("touch -d '2020-02-03 04:05:06 UTC' in/a.ppm; mkdir -p out/.pixelmill; touch "
          "out/.pixelmill/bacb8e3a3b767e74");
    write("out/a.ppm", "P6\n1 1\n255\nbdf");
    shell("pixelmill run in -o out -f 'offset color=1,2,3' --report report.json");
    CHECK(reported("files/skipped") == 1);
}

TEST_CASE_METHOD(Archive, "a file that breaks off is never taken for done") {
    shell("ff $video $x264 whole.mkv; head -c 40000 whole.mkv > in/a.mkv");
    CHECK(attempt("pixelmill run in -o out").status == 1);
    CHECK(tree() == "a.mkv");
    CHECK(attempt("pixelmill run in -o out").status == 1);
}

TEST_CASE_METHOD(Archive, "a playlist in disguise opens nothing") {
    const std::string playlist =
        GENERATE("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nsecret.ts\n#EXT-X-ENDLIST\n",
                 "ffconcat version 1.0\nfile secret.ts\n");
    shell("ff -i clip.mp4 -c copy in/secret.ts");
    write("in/a.mp4", playlist);
    const Result result = attempt("pixelmill run in/a.mp4 -o out/");
    CHECK(result.status == 1);
    CHECK_THAT(result.errors, Contains("in/a.mp4"));
    CHECK_FALSE(exists(path() / "out/a.mp4"));
}

TEST_CASE_METHOD(Archive, "shards share out a batch's files, long ones too") {
    shell("for name in a b c; do cp clip.mp4 in/$name.mp4; done; ff -stream_loop 64 -i clip.mp4 -c copy "
          "in/d.mp4");
    shell("pixelmill run in -o out --shard 1/2 --jobs 2 & twin=$!; pixelmill run in -o out --shard 1/2 "
          "--jobs 2; wait $twin");
    CHECK(tree() == "b.mp4 d.mp4");
    CHECK(times("out/d.mp4") == evenly(325, 200));
    shell("pixelmill run in -o out --report report.json");
    CHECK(reported("files/filtered") == 2);
}

} // namespace pixelmill::test
