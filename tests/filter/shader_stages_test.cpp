// Which of a shader's passes run, in which order, and on what.
#include "core/frame_pool.hpp"
#include "filter/run/runner.hpp"
#include "filter/shader/shader_graph.hpp"
#include "filter/shader/shader_setup.hpp"
#include "tests/filter/shader_harness.hpp"
#include "tests/support/test.hpp"

#include <fmt/ranges.h>

#include <random>

namespace pixelmill::test {
namespace {

const VideoFormat shader_video = VideoFormat{.size = {48, 32}}.stored_as(pixels::yuv420);

std::string pass_on(const std::string& stage, const std::string& headers = "",
                    const std::string& result = "HOOKED_texOff(0)") {
    return fmt::format("//!HOOK {}\n//!BIND HOOKED\n{}vec4 hook() {{ return {}; }}\n", stage, headers,
                       result);
}

std::string doubler(const std::string& stage) {
    return pass_on(stage,
                   "//!WIDTH HOOKED.w 2 *\n//!HEIGHT HOOKED.h 2 *\n//!WHEN OUTPUT.w HOOKED.w / 1.2 >\n");
}

FilterSetup set_up_row(const std::vector<std::string>& row, const VideoFormat& input = shader_video) {
    Chain chain;
    for (const std::string& text : row)
        chain.push_back(Filter::parse(text));
    return set_up_filter(with_shaders_joined(chain).at(0), {.input = input, .is_input_frame = true});
}

/// The stage and the width of each of the users' passes that runs.
std::string stages_run(const std::vector<std::string>& row, const VideoFormat& input = shader_video) {
    const FilterSetup setup = set_up_row(row, input);
    std::vector<std::string> words;
    for (const ShaderGraph::Step& step : setup.shaders->steps)
        if (!step.stage.empty())
            words.push_back(
                fmt::format("{} {}", step.stage, setup.shaders->pictures[step.picture].size.width));
    return fmt::to_string(fmt::join(words, ", "));
}

Frame video_frame(const std::function<int(int plane, int x, int y)>& level) {
    Frame frame = FramePool().make(shader_video);
    for (int plane = 0; plane < 3; ++plane)
        for (int y = 0; y < shader_video.pixels.rows(plane, shader_video.size.height); ++y)
            for (int x = 0; x < shader_video.pixels.row_bytes(plane, shader_video.size.width); ++x)
                frame.planes[plane].data[y * frame.planes[plane].stride + x] = level(plane, x, y);
    return frame;
}

Frame through_shaders(const std::vector<std::string>& chain, const Frame& frame,
                      StorageChoice storage = StorageChoice::buffer) {
    return apply(engine(storage), request_for(frame.format, chain, frame.format.pixels), {frame}).at(0);
}

/// The largest difference from `level`, apart from a margin of samples.
int worst_level(const Frame& frame, int plane, const std::function<double(int x, int y)>& level,
                int margin = 0) {
    double worst = 0;
    for (int y = margin; y < frame.format.pixels.rows(plane, frame.format.size.height) - margin; ++y)
        for (int x = margin; x < frame.format.pixels.row_bytes(plane, frame.format.size.width) - margin; ++x)
            worst = std::max(
                worst, std::abs(frame.planes[plane].data[y * frame.planes[plane].stride + x] - level(x, y)));
    return static_cast<int>(worst);
}

} // namespace

TEST_CASE("the passes of several shaders run in the order of mpv's stages") {
    Shaders shaders;
    std::string late;
    for (const char* stage :
         {"OUTPUT", "PREOUTPUT", "SCALED", "POSTKERNEL", "PREKERNEL", "SIGMOID", "LINEAR", "MAINPRESUB"})
        late += pass_on(stage);
    const std::string early =
        pass_on("NATIVE") + pass_on("CHROMA_SCALED") + pass_on("CHROMA") + doubler("LUMA");
    CHECK(stages_run({shaders.add(late) + " width=120", shaders.add(early)}) ==
          "LUMA 96, CHROMA 24, CHROMA_SCALED 96, NATIVE 96, MAIN 96, LINEAR 96, SIGMOID 96, PREKERNEL 96, "
          "POSTKERNEL 120, SCALED 120, PREOUTPUT 120, OUTPUT 120");
    CHECK(stages_run({shaders.add(pass_on("LUMA", "//!SAVE KEPT\n")),
                      shaders.add(pass_on("MAIN", "//!BIND KEPT\n"))}) == "LUMA 48, MAIN 48");
}

TEST_CASE("without a size, the output is as large as the shaders make it") {
    Shaders shaders;
    const std::string twice = shaders.add(doubler("MAIN"));
    CHECK(set_up_row({shaders.add(pass_on("LUMA"))}).result.size == Size{48, 32});
    CHECK(set_up_row({twice}).result.size == Size{96, 64});
    CHECK(set_up_row({twice, shaders.add(doubler("LUMA"))}).result.size == Size{192, 128});
    CHECK(set_up_row({shaders.add(pass_on(
                         "LUMA", "//!WIDTH OUTPUT.w\n//!HEIGHT OUTPUT.h\n//!WHEN OUTPUT.w LUMA.w >\n"))})
              .result.size == Size{96, 64});
    CHECK(set_up_row({twice + " height=height*3"}).result.size == Size{144, 96});
    CHECK(set_up_row({twice + " width=96 height=32"}).result.shape() == 1.5);
}

TEST_CASE("a pass that does not run is named, with the reason") {
    Shaders shaders;
    const auto notice = [&](const std::string& text, const std::string& values = "") {
        const std::vector<Notice> notices = set_up_row({shaders.add(text) + values}).shaders->notices;
        REQUIRE(notices.size() == 1);
        return (notices[0].warning ? "warning: " : "") + notices[0].text;
    };
    CHECK_THAT(notice(doubler("MAIN"), " width=50"), Contains("warning: leaving out the pass on line 1") &&
                                                         Contains("//!WHEN is false for an output of 50x34"));
    CHECK_THAT(notice(pass_on("MAIN") + pass_on("RGB")),
               Contains("line 4") && Contains("has no stage RGB") && !Contains("warning"));
    CHECK_THAT(notice(pass_on("MAIN", "//!BIND ABSENT\n")), Contains("no texture ABSENT"));
    CHECK_THAT(notice(pass_on("MAIN", "//!SAVE UNREAD\n")), Contains("nothing reads"));
    CHECK_THROWS_WITH(set_up_row({shaders.add(pass_on("OUTPUT", "//!WIDTH 7\n"))}),
                      Contains("line 1: a pass cannot change the size of OUTPUT"));
    CHECK_THROWS_WITH(set_up_row({shaders.add(pass_on("MAIN", "//!WIDTH 1e9\n"))}),
                      Contains("line 3: a side of 1e+09"));
}

TEST_CASE("a shader for luma converts an RGB picture, unless it hooks RGB too") {
    Shaders shaders;
    const VideoFormat rgb = shader_video.stored_as(pixels::rgba8);
    CHECK(stages_run({shaders.add(pass_on("LUMA"))}, rgb) == "LUMA 48");
    CHECK(stages_run({shaders.add(pass_on("LUMA", "//!HOOK RGB\n"))}, rgb) == "RGB 48");
    const Picture in = noise({38, 10});
    check_close(filtered({shaders.add(pass_on("LUMA"))}, in), in, 0);
}

TEST_CASE("alpha passes a shader by, unless the filter says alpha=keep") {
    Shaders shaders;
    const std::string filter = shaders.add_hook("vec4 hook() { return HOOKED_texOff(0).agbr; }");
    const Picture in = noise({38, 10});
    for (const int alpha : {3, 0})
        check_close(filtered({filter + (alpha == 0 ? " alpha=keep" : "")}, in),
                    paint(in.size,
                          [&](int x, int y) {
                              const Rgba& p = in.at(x, y);
                              return Rgba{p[3], p[1], p[2], p.at(alpha)};
                          }),
                    0);
}

TEST_CASE("LUMA and CHROMA are the frame's own samples, and parameters reach code and conditions") {
    Shaders shaders;
    const std::string filter =
        shaders.add(R"(//!PARAM lift
        //!TYPE float
        //!MINIMUM 0
        0
        //!PARAM chroma
        //!TYPE ENUM DEFINE
        KEEP
        SWAP
        )" + pass_on("LUMA", "", "HOOKED_texOff(vec2(STEP, 0)) + lift / 255.0") +
                    pass_on("CHROMA", "//!WHEN chroma SWAP =\n", "HOOKED_texOff(0).yxzw")) +
        " -DSTEP=2";
    const auto level = [](int plane, int x, int y) {
        return plane == 0 ? 30 + (7 * x + 13 * y) % 200 : plane == 1 ? 100 + 2 * x : 150 - 3 * y;
    };
    for (const Way& way : both_storages) {
        const Frame result =
            through_shaders({filter + " lift=5 chroma=SWAP"}, video_frame(level), way.storage);
        CHECK(worst_level(result, 0, [&](int x, int y) { return level(0, std::min(x + 2, 47), y) + 5; }) ==
              0);
        CHECK(worst_level(
                  result, 1, [&](int x, int y) { return level(2, x, y); }, 2) == 0);
        CHECK(worst_level(
                  result, 2, [&](int x, int y) { return level(1, x, y); }, 2) == 0);
    }
    CHECK(stages_run({filter}) == "LUMA 48");
    CHECK_THROWS_WITH(set_up_row({filter + " lift=-1"}), Contains("below the minimum of 0"));
}

TEST_CASE("the scaler reaches the size that is asked for, and undoes an OFFSET") {
    Shaders shaders;
    const Frame ramp = video_frame([](int plane, int x, int) { return plane == 0 ? 40 + 3 * x : 128; });
    const std::string moved =
        shaders.add(pass_on("LUMA", "//!OFFSET 2.5 0\n", "HOOKED_texOff(vec2(-2.5, 0))"));
    for (const int width : {24, 72}) {
        const Frame result = through_shaders({fmt::format("{} width={}", moved, width)}, ramp);
        CHECK(result.format.size == Size{width, width * 2 / 3});
        CHECK(worst_level(
                  result, 0, [&](int x, int) { return 40 + 3 * ((x + 0.5) * 48 / width - 0.5); },
                  width / 6) == 0);
    }
}

TEST_CASE("no stage of a shader shows what a mask in the chain hides") {
    Shaders shaders;
    const std::string mask = "mask polygon=0,0,0.5,0,0.5,1,0,1 style=solid";
    // The first shader leaves the hidden picture in memory that the last one's compute pass reuses.
    const std::string before = shaders.add(pass_on("LUMA") + pass_on("CHROMA"));
    const std::string after = shaders.add(pass_on("LUMA") + pass_on("CHROMA") + R"(//!HOOK LUMA
        //!BIND HOOKED
        //!COMPUTE 8 8
        void hook() { if (gl_LocalInvocationID.y < 4) imageStore(out_image, ivec2(gl_GlobalInvocationID), HOOKED_texOff(0)); })");
    for (const auto& chain : {std::vector{mask, after}, {before, mask}, {before, mask, after}}) {
        const auto result = [&](int secret) {
            return through_shaders(chain,
                                   video_frame([=](int, int x, int) { return x < 12 ? secret : 120; }));
        };
        const Frame one = result(60);
        const Frame other = result(180);
        for (int plane = 0; plane < 3; ++plane)
            CHECK(worst_level(one, plane, [&](int x, int y) {
                      return other.planes[plane].data[y * other.planes[plane].stride + x];
                  }) == 0);
    }
}

TEST_CASE("a shader needs no new program for another size") {
    Shaders shaders;
    const std::string unseen = fmt::format("HOOKED_texOff(1) / {}.0", std::random_device()());
    const std::vector chain{shaders.add(pass_on("LUMA", "", unseen))};
    const Engine fresh({}, {});
    int programs = 0;
    fresh.set_build_hooks({.build_elsewhere = [&](const std::string&) { ++programs; }});
    const auto plan_at = [&](Size size) {
        return make_plan(
            fresh, request_for(VideoFormat{.size = size}.stored_as(pixels::yuv420), chain, pixels::yuv420));
    };
    const auto small = plan_at({48, 32});
    CHECK(std::exchange(programs, 0) > 0);
    plan_at({1280, 720});
    CHECK(programs == 0);
}

} // namespace pixelmill::test
