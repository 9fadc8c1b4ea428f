#include "core/files.hpp"
#include "core/text.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <nlohmann/json.hpp>

#include <regex>

namespace pixelmill::test {
namespace {

/// A kernel over byte buffers, where `n` is the pixel's number.
std::string buffer_kernel(const Scratch& scratch, const std::string& body,
                          const std::string& attribute = "") {
    return scratch.write("mine.cl",
                         "__kernel " + attribute +
                             " void mine(__global const uchar4 *in, volatile __global uchar4 *out,"
                             " int width) {\nsize_t n = get_global_id(1) * width + get_global_id(0);\n" +
                             body + "\n}\n");
}

Result run_small(const std::string& filter, const std::string& output) {
    return pixelmill({"run", "test:", "--input-option", "size=64x32", "--duration", "0.1", "-o", output,
                      "--format", "rgba", "-f", filter});
}

} // namespace

TEST_CASE("check and run both refuse a wrong kernel, with its cause") {
    const auto [body, attribute, cause] = GENERATE(table<const char*, const char*, const char*>({
        {"out[n] = inn[n];", "", "mine.cl:3:10: error"},
        {"out[n] = in[n]; out[n + 1] = in[n + 1];", "", "writes out of bounds"},
        {"out[n] = in[n + width];", "", "reads out of bounds"},
        {"out[n + ((size_t)1 << 40)] = in[n];", "", "out of bounds"},
        {"out[n] = in[n];", "__attribute__((reqd_work_group_size(16, 16, 1)))", "97x131"},
        {"out[n] = in[n];", "__attribute__((reqd_work_group_size(512, 512, 1)))", "work-group of 512x512"},
    }));
    const Scratch scratch;
    const std::string kernel = buffer_kernel(scratch, body, attribute);
    for (const Result& result : {pixelmill({"check", kernel}), run_small(kernel, scratch / "out.rgba")}) {
        CHECK(result.status == 2);
        CHECK_THAT(result.errors, Contains(cause));
    }
    CHECK(scratch.names() == Words{"mine.cl"});
}

TEST_CASE("a kernel that never ends is stopped at the time limit", "[cpu]") {
    const Scratch scratch;
    const Result result =
        pixelmill({"check", "--device", "cpu", buffer_kernel(scratch, "while (width) out[n] = in[n];")});
    CHECK(result.status == 2);
    CHECK_THAT(result.errors, Contains("time limit of 10 s"));
}

TEST_CASE("unwritten pixels fail check; run warns, also from the cached verdict, and makes them black") {
    const Scratch scratch;
    const std::string kernel = buffer_kernel(scratch, "if (n % 2) out[n] = (uchar4)(9, 8, 7, 6);");
    const Result checked = pixelmill({"check", kernel});
    CHECK(checked.status == 2);
    CHECK_THAT(checked.errors, Contains("unwritten") && Contains("50%"));
    for (int round = 0; round < 2; ++round) {
        const Result result = run_small(kernel, "-");
        CHECK(result.status == 0);
        CHECK_THAT(result.errors, Contains("unwritten"));
        CHECK(result.output.substr(0, 8) == std::string("\0\0\0\xff\x09\x08\x07\x06", 8));
    }
}

TEST_CASE("check warns of a result that nobody could see, and a kernel's printf goes to stderr") {
    const Scratch scratch;
    const std::string kernel =
        buffer_kernel(scratch, R"(out[n] = 0; if (n == 0) printf("hello %d\n", width);)");
    const Result checked = pixelmill({"check", kernel});
    CHECK(checked.status == 0);
    CHECK_THAT(checked.errors, Contains("all black") && Contains("all transparent") && Contains("hello"));
    CHECK_THAT(checked.output, Contains("the input") && Contains(" ms for a ") && !Contains("hello"));

    const Result result = run_small(kernel, "-");
    CHECK_THAT(result.errors, Contains("hello 64"));
    CHECK(result.output.find_first_not_of('\0') == std::string::npos);
}

TEST_CASE("check shows a picture before and after") {
    const Scratch scratch;
    const Result result = pixelmill({"check", "invert", scratch.write("in.ppm", "P6 2 1 255 abcdef"),
                                     "--pixel", "1,0", "--save", scratch / "both.png"});
    CHECK_THAT(result.output,
               Contains("before 1,0: RGBA 100 101 102 255") && Contains("1,0: RGBA 155 154 153 255"));
    CHECK(ffmpeg({"-i", scratch / "both.png", "-pix_fmt", "rgb24", "-f", "rawvideo", "-"}) ==
          "abcdef\x9e\x9d\x9c\x9b\x9a\x99");
}

TEST_CASE("devices marks the default, or says why there is none", "[cpu]") {
    const auto devices = nlohmann::json::parse(pixelmill({"devices", "--json"}).output);
    CHECK(std::count_if(devices.begin(), devices.end(),
                        [](const auto& device) { return device["default"] == true; }) == 1);

    const Scratch empty;
    const Result no_driver =
        pixelmill({"run", "test:", "-o", empty / "out.mp4"}, {"OCL_ICD_VENDORS=" + empty / ""});
    CHECK(no_driver.status == 1);
    CHECK_THAT(no_driver.errors, Contains("pocl-opencl-icd"));
    CHECK(empty.names().empty());
    if (devices.size() == 1)
        CHECK_THAT(pixelmill({"devices"}, {"XDG_CACHE_HOME=/dev/null"}).errors, Contains("cache folder"));
}

namespace {

/// Saves the filters that a page of the manual prints, and runs its commands.
void run_examples_of(const std::string& page, const Scratch& scratch) {
    const std::string manual = read_text_file(PIXELMILL_SOURCE_DIR "/docs/" + page, 1 << 20);
    const std::regex block("```(opencl\n// (\\S+)|sh)\n([^`]*)```");
    std::filesystem::create_symlink(program(), scratch / "pixelmill");
    for (std::sregex_iterator match(manual.begin(), manual.end(), block), end; match != end; ++match) {
        if ((*match)[2].matched) {
            scratch.write(match->str(2), match->str(3));
            continue;
        }
        const Result result =
            run({"sh", "-ec", R"(cd "$0"; PATH="$0:$PATH"; )" + match->str(3), scratch.path()});
        INFO(match->str(3) << result.errors);
        CHECK(result.status == 0);
        CHECK_THAT(result.errors, !Contains("warning"));
    }
}

} // namespace

TEST_CASE("the examples of docs/kernels.md work as they are printed", "[source]") {
    const Scratch scratch;
    run_examples_of("kernels.md", scratch);
    CHECK(ffprobe(scratch / "posterised.mp4")["streams"][0]["codec_name"] == "h264");
}

TEST_CASE("the examples of docs/results.md work, and the exposure reaches its target", "[source]") {
    const Scratch scratch;
    run_examples_of("results.md", scratch);
    const std::string lines = scratch.read("exposed.jsonl");
    const auto last = nlohmann::json::parse(lines.substr(lines.rfind('{')));
    CHECK(last["mean"] > 0.3);
    CHECK(std::abs(last["mean_2"].get<double>() - 0.2) < 0.02);

    CHECK_THAT(pixelmill({"check", scratch / "reds.cl", scratch / "seen.mp4"}).output,
               Contains(R"({"index": 0, "time": 0, "reds": [)"));
    const std::string beyond = scratch.write(
        "beyond.cl",
        "//! result n uint[255]\n"
        "kernel void k(global const uchar4 *in, global uint *n) { atomic_inc(n + in[get_global_id(0)].x); }");
    CHECK_THAT(pixelmill({"check", beyond}).errors, Contains("writes out of bounds"));
}

} // namespace pixelmill::test
