#include "filter/run/runner.hpp"
#include "tests/filter/harness.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {
namespace {

using Names = std::vector<std::string>;

PlanRequest small_request(const Names& chain) {
    return request_for({.size = {16, 2}, .pixels = pixels::rgba8}, chain, pixels::rgba8);
}

} // namespace

TEST_CASE("pointwise filters are fused with the conversions beside them") {
    CHECK(pass_names(small_request({"adjust", "invert"})) == Names{"to RGBA + adjust + invert + to output"});
    CHECK(pass_names(small_request({"invert", "blur", "invert"})) ==
          Names{"to RGBA + invert", "blur across", "blur down + invert + to output"});
}

TEST_CASE("the chain runs once for all outputs, and each format is made once") {
    PlanRequest request = small_request({"invert"});
    request.outputs.push_back(request.outputs[0]);
    request.outputs.emplace_back([](const VideoFormat& offered) { return offered.stored_as(pixels::grey8); });
    CHECK(pass_names(request) == Names{"to RGBA + invert", "to output", "to output"});

    const auto frames = apply(engine(StorageChoice::buffer), request, {to_frame(noise({16, 2}))});
    REQUIRE(frames.size() == 3);
    CHECK(frames[0].memory == frames[1].memory);
    CHECK(frames[2].format.pixels == pixels::grey8);
}

TEST_CASE("filters may use the same names") {
    const Scratch scratch;
    const auto file = [&](const std::string& name, const std::string& step) {
        return scratch.write(name, "#ifndef STEP\n#define STEP " + step +
                                       "\n#endif\n"
                                       "lane mix(lane v) { return v * STEP; }\n"
                                       "Pixel rotate(Pixel p) { p.r = mix(p.r); return p; }");
    };
    const Picture white = paint({3, 1}, [](int, int) { return Rgba{1, 1, 1, 1}; });
    check_close(filtered({file("a.cl", "0.5f"), file("b.cl", "0.4f")}, white),
                paint({3, 1},
                      [](int, int) {
                          return Rgba{0.2, 1, 1, 1};
                      }),
                0);
}

TEST_CASE("what a filter remembers outlasts a change of its values, but not one before it") {
    const Scratch scratch;
    const std::string hold =
        scratch.write("hold.cl", "Pixel hold(Pixel p, Place at, Picture previous_output, int unused) { "
                                 "return load(previous_output, at.x, at.y); }");
    const Engine& device = engine(StorageChoice::buffer);
    PlanRunner runner(device);
    const auto next_frame = [&](const Names& chain, unsigned seed) {
        runner.use(make_plan(device, small_request(chain)));
        return from_frame(runner.submit(to_frame(noise({16, 2}, seed))).wait().at(0));
    };
    next_frame({hold + " unused=1"}, 1);
    check_close(next_frame({hold + " unused=2"}, 2), noise({16, 2}, 1), 0);
    check_close(next_frame({"copy", hold + " unused=2"}, 3), noise({16, 2}, 3), 0);
}

TEST_CASE("frames in flight do not disturb each other") {
    const Engine& device = engine(StorageChoice::image);
    const Size size{321, 41};
    PlanRunner runner(device);
    runner.use(make_plan(
        device, request_for({.size = size, .pixels = pixels::rgba8}, {"blur sigma=0"}, pixels::rgba8)));
    std::vector<FrameFuture> jobs;
    for (unsigned seed = 0; seed < 10; ++seed)
        jobs.push_back(runner.submit(to_frame(noise(size, seed))));
    for (unsigned seed = 0; seed < 10; ++seed)
        check_close(from_frame(jobs[seed].wait().at(0)), noise(size, seed), 0);
}

} // namespace pixelmill::test
