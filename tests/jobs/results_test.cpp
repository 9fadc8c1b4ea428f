// `run --results`.
#include "core/text.hpp"
#include "tests/jobs/shell_fixture.hpp"

#include <nlohmann/json.hpp>

namespace pixelmill::test {
namespace {

/// in.mp4 has 350 frames in three segments. The results of probe.cl show all that a kernel knows of its
/// frame.
class MeasuredFile : public ShellFixture {
public:
    MeasuredFile() {
        shell("ff -f lavfi -i testsrc2=s=96x64:r=10:d=35 $x264 -g 24 -sc_threshold 0 in.mp4");
        write("probe.cl", R"(
            //! result sums uint2
            //! result half_index float
            //! result broken float
            //! result seen box[2]
            kernel void probe(global const uchar4 *in, global const uchar4 *previous, global uint *sums,
                              global float *half_index, global float *broken, global float4 *seen, int index) {
                const size_t n = get_global_id(0);
                atomic_add(sums, in[n].x), atomic_add(sums + 1, previous[n].x);
                if (n == 0)
                    *half_index = index * -0.5f, *broken = NAN, seen[0] = (float4)(0, 0.1f, 0.2f, index % 2);
            })");
    }

    Result measure(const std::string& more) const { return shell(command + more); }
    /// The lines of one pass, which a pipe forces.
    [[nodiscard]] std::string in_one_pass(const std::string& more = "") const {
        return measure("--results - " + more).output;
    }

    const std::string command = "\"$program\" run in.mp4 -f ./probe.cl --report report.json ";
};

} // namespace

TEST_CASE_METHOD(MeasuredFile, "results are the same in one pass, in segments and in shards") {
    const std::string whole = in_one_pass();
    const std::vector<std::string_view> lines = split(trimmed(whole), '\n');
    REQUIRE(lines.size() == 350);
    const auto first = nlohmann::json::parse(lines[0]);
    const auto second = nlohmann::json::parse(lines[1]);
    CHECK(second["sums"][1] == first["sums"][0]);
    CHECK_THAT(std::string(lines[1]),
               Contains(R"({"index": 1, "time": 0.1, "sums": [)") &&
                   Contains(R"(], "half_index": -0.5, "broken": null, "seen": [[0, 0.1, 0.2, 1]]})"));

    for (const std::string more : {"--jobs 1", "--jobs 3", "-o null", "--jobs 2 -o out.mkv --codec ffv1"}) {
        INFO(more);
        measure("--overwrite --results out.jsonl " + more);
        CHECK(reported("segments") == (more.ends_with("ffv1") ? 3 : 15)); // Without video they are shorter.
        CHECK(read("out.jsonl") == whole);
    }
    CHECK(times("out.mkv").size() == 350);

    measure("--results shared.jsonl --shard 0/2");
    measure("--results shared.jsonl --shard 1/2");
    CHECK_FALSE(std::filesystem::exists(*this / "shared.jsonl"));
    shell("truncate -s -9 \"$(find . -name '000000000-*.segment')\"");
    measure("--results shared.jsonl");
    CHECK(reported("frames_reused") == 326);
    CHECK(read("shared.jsonl") == whole);
    CHECK_FALSE(names().front().starts_with('.'));
}

TEST_CASE_METHOD(MeasuredFile, "a .csv file has a column for each number, and one for boxes") {
    measure("--results out.csv");
    const std::string text = read("out.csv");
    CHECK(text == in_one_pass("--results-format csv"));
    CHECK(text.starts_with("index,time,sums[0],sums[1],half_index,broken,seen\n0,0,"));
    CHECK_THAT(text,
               Contains(",0,null,\"[]\"\n1,0.1,") && Contains(",-0.5,null,\"[[0, 0.1, 0.2, 1]]\"\n2,0.2,"));
}

TEST_CASE_METHOD(MeasuredFile, "state means one pass, and no picture is made for results alone") {
    write("count.cl", "//! state seen int\n//! result frames int\n//! range 1\n"
                      "kernel void k(global int *seen, global int *frames) { *frames = ++*seen; }");
    const Result result =
        shell("pixelmill run in.mp4 -f ./count.cl --jobs 3 --results out.jsonl --report report.json");
    CHECK_THAT(result.errors, Contains("in one pass"));
    CHECK(read("out.jsonl").ends_with("{\"index\": 349, \"time\": 34.9, \"frames\": 350}\n"));
    CHECK_THAT(read("report.json"), Contains("count.cl") && !Contains("to output") && !Contains("to RGBA"));
}

TEST_CASE_METHOD(MeasuredFile, "a batch writes results for each file, and makes only what is missing") {
    shell("mkdir clips; ff -i in.mp4 -frames:v 3 -c copy clips/a.mp4; ff -i in.mp4 -frames:v 5 -c copy "
          "clips/a.mkv;"
          "cp clips/a.mp4 clips/b.mp4");
    const std::string batch = "pixelmill run clips -f ./probe.cl ";
    shell(batch + "-o out/; stat -c %i out/b.mp4 > inode");
    CHECK_THAT(shell(batch + "-o out/ --results numbers/").errors, Contains("3 filtered"));
    CHECK(shell("stat -c %i out/b.mp4").output == read("inode"));
    CHECK(shell("cd numbers; wc -l a.mkv.jsonl a.mp4.jsonl b.jsonl | awk '{printf $1 \" \"}'").output ==
          "5 3 3 11 ");
    CHECK_THAT(shell(batch + "--results numbers/").errors, Contains("0 filtered, 3 done before"));
    CHECK_THAT(attempt(batch + "--fps 5 --results numbers/").errors, Contains("other settings"));
}

TEST_CASE_METHOD(MeasuredFile, "results replace nothing unasked, and a wrong request is explained") {
    write("taken.jsonl", "mine");
    for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
             {"-f ./probe.cl --results taken.jsonl", "give --overwrite"},
             {"-f ./probe.cl --results in.mp4 --overwrite", "would replace in.mp4"},
             {"-f ./probe.cl --results same.mkv -o same.mkv", "would replace same.mkv"},
             {"-f ./probe.cl --results - -o -", "both go to standard output"},
             {"-f ./probe.cl --results - --shard 0/2", "needs a file"},
             {"-f ./probe.cl --results /dev/full", "cannot write /dev/full"},
             {"in.mp4 -f ./probe.cl --results all.jsonl", "need a folder"},
             {"-f invert --results out.jsonl", "needs a filter that measures"}}) {
        const Result result = attempt("pixelmill run in.mp4 " + arguments);
        CHECK(result.status != 0);
        CHECK_THAT(result.errors, Contains(message));
    }
    CHECK(read("taken.jsonl") == "mine");
    CHECK(names() == std::vector<std::string>{"in.mp4", "probe.cl", "taken.jsonl"});
}

} // namespace pixelmill::test
