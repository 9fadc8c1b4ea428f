// Results and state in files of OpenCL kernels.
#include "core/error.hpp"
#include "filter/chain_results.hpp"
#include "filter/run/runner.hpp"
#include "tests/filter/harness.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill::test {
namespace {

constexpr Size measured_size{37, 11};

constexpr const char* red_histogram = R"(
//! result reds uint[256] How many pixels have each level.
kernel void count(read_only image2d_t src, global uint *reds)
{
    atomic_inc(reds + (int)(read_imagef(src, (int2)(get_global_id(0), get_global_id(1))).x * 255 + 0.5f));
})";

constexpr const char* frame_counter_kernel = R"(
//! state seen int
//! result frames int
//! param step int 1
//! range 1
kernel void count(global int *seen, global int *frames, int step) { *frames += *seen += step; })";

Numbers reds_in(const Picture& picture) {
    Numbers counts(256);
    for (const Rgba& pixel : picture.pixels)
        ++counts[std::lround(pixel[0] * 255)];
    return counts;
}

std::vector<Frame> noise_frames(int count) {
    std::vector<Frame> frames;
    frames.reserve(count);
    for (int i = 0; i < count; ++i)
        frames.push_back(to_frame(noise(measured_size, i + 1)));
    return frames;
}

const Numbers& numbers_named(const Frame& frame, const std::string& name) {
    const pixelmill::Result* result = frame.side_data.results.find(name);
    REQUIRE(result != nullptr);
    return result->numbers;
}

} // namespace

TEST_CASE("each frame gets its own results, measured at their place in the chain") {
    const Scratch scratch;
    const std::string histogram = scratch.write("histogram.cl", red_histogram);
    const std::string ahead = scratch.write(
        "ahead.cl", "Pixel ahead(Pixel p, Picture next, Place at) { return load(next, at.x, at.y); }");
    const std::vector<Frame> frames = noise_frames(6);
    for (const Way& way : both_storages) {
        for (const bool wants_pictures : {true, false}) {
            INFO(way.name() << (wants_pictures ? "" : ", results alone"));
            PlanRequest request = request_for(frames[0].format, {histogram, ahead, histogram}, pixels::rgba8);
            if (!wants_pictures)
                request.outputs = {Acceptor()};
            // All frames are in flight at once.
            PlanRunner runner(engine(way.storage));
            runner.use(make_plan(engine(way.storage), request));
            std::vector<FrameFuture> pending;
            pending.reserve(frames.size());
            for (const Frame& frame : frames)
                pending.push_back(runner.submit(frame));
            std::ranges::move(runner.drain(), std::back_inserter(pending));

            std::size_t count = 0;
            for (FrameFuture& future : pending) {
                for (const Frame& frame : future.wait()) {
                    const Picture next = from_frame(frames[std::min(count + 1, frames.size() - 1)]);
                    CHECK(numbers_named(frame, "reds") == reds_in(from_frame(frames[count++])));
                    CHECK(numbers_named(frame, "reds_2") == reds_in(next));
                    REQUIRE(frame.has_pixels() == wants_pictures);
                    if (wants_pictures)
                        check_close(from_frame(frame), next, 0);
                }
            }
            CHECK(count == frames.size());
        }
    }
}

TEST_CASE("a later kernel reads an earlier one's result, and results have shapes") {
    const Scratch scratch;
    const std::string stretch = scratch.write("stretch.cl", R"(
        //! result top int
        //! result pair float2
        //! result rows short3[height / 5]
        //! result found box[3]
        //! pass find
        //! pass describe
        //! range 1
        //! pass apply
        kernel void find(global const uchar4 *in, global int *top) { atomic_max(top, in[get_global_id(0)].x); }
        kernel void describe(global float2 *pair, global short3 *rows, global float4 *found) {
            *pair = (float2)(0.1f, NAN);
            rows[1] = (short3)(-1, 2, 3);
            found[1] = (float4)(0, 0.5f, 0.25f, 0.5f);
        }
        kernel void apply(global const uchar4 *in, global uchar4 *out, global const int *top) {
            out[get_global_id(0)] = (uchar4)(in[get_global_id(0)].x * 255 / *top, 0, 0, 255);
        })");
    const Frame dim = to_frame(paint(measured_size, [](int x, int) {
        return Rgba{x < 5 ? 0.2 : 0.4, 0, 0, 1};
    }));
    const Frame frame =
        apply(engine(StorageChoice::buffer), request_for(dim.format, {stretch}, pixels::rgba8), {dim}).at(0);
    CHECK(ResultsLine{.results = frame.side_data.results}.json() ==
          R"({"index": 0, "time": 0, "top": 102, "pair": [0.1, null], "rows": [[0, 0, 0], [-1, 2, 3]], )"
          R"("found": [[0, 0.5, 0.25, 0.5]]})");
    check_close(from_frame(frame),
                paint(measured_size,
                      [](int x, int) {
                          return Rgba{x < 5 ? 0.5 : 1, 0, 0, 1};
                      }),
                0.5);
}

TEST_CASE(
    "state outlasts a change of its filter's values or of the outputs, but not of the filters before it") {
    const Scratch scratch;
    const std::string counter = scratch.write("counter.cl", frame_counter_kernel);
    const Frame frame = noise_frames(1)[0];
    const Engine& device = engine(StorageChoice::buffer);
    PlanRunner runner(device);
    const auto use = [&](const std::vector<std::string>& chain, bool wants_pictures) {
        PlanRequest request = request_for(frame.format, chain, pixels::rgba8);
        if (!wants_pictures)
            request.outputs = {Acceptor()};
        const auto plan = make_plan(device, request);
        CHECK(facts_of(*plan).recursions == 1);
        runner.use(plan);
    };
    const auto next = [&] { return numbers_named(runner.submit(frame).wait().at(0), "frames").at(0); };

    use({counter}, false);
    CHECK(next() == 1);
    CHECK(next() == 2);
    use({counter + " step=10"}, true);
    CHECK(next() == 12);
    use({"copy", counter}, false);
    CHECK(next() == 1);
    runner.drain();
    CHECK(next() == 1);
}

TEST_CASE("a chain tells its results, and whether it can change a pixel, without running") {
    const Scratch scratch;
    const Filter histogram = Filter::parse(scratch.write("histogram.cl", red_histogram));
    const Filter counter = Filter::parse(scratch.write("counter.cl", frame_counter_kernel));
    CHECK(results_of({histogram, counter, histogram}) ==
          std::vector<ResultInfo>{{"reds", ResultInfo::Kind::list, "uint[256]", 256},
                                  {"frames", ResultInfo::Kind::scalar, "int", 1},
                                  {"reds_2", ResultInfo::Kind::list, "uint[256]", 256}});
    CHECK_FALSE(changes_pixels(Chain{histogram, Filter::parse("copy"), counter}));
    CHECK(changes_pixels(Chain{histogram, Filter::parse("invert")}));
    for (const char* picture : {"global uchar4 *pixels", "read_only image2d_t a, write_only image2d_t b"})
        CHECK(changes_pixels(Filter::parse(scratch.write(
            "paints.cl", fmt::format("//! result n int\nkernel void k({}, global int *n) {{}}", picture)))));
}

TEST_CASE("a wrong result or state is refused with its cause, and a description stays one") {
    const Scratch scratch;
    const auto plan = [&](const std::string& line) {
        const std::string file = scratch.write(
            "k.cl",
            "//! " + line + "\nkernel void k(global const uchar4 *in, global uint *n) { n[0] = in[0].x; }");
        return make_plan(engine(StorageChoice::buffer),
                         request_for(noise_frames(1)[0].format, {file}, pixels::rgba8));
    };
    const auto [line, message] = GENERATE(table<const char*, const char*>({
        {"result n unit[4]", "write: result NAME TYPE"},
        {"result n uint[4", "write: result NAME TYPE"},
        {"result m uint", "no pass has an argument for the result 'm'"},
        {"result time uint", "cannot be named 'time'"},
        {"reslt n uint", "did you mean 'result'"},
        {"state n float[3]", "must be `__global float *n`"},
        {"result n uint[65537]", "the limit is 65536"},
        {"result n uint[bins]", "'bins'"},
    }));
    CHECK_THROWS_WITH(plan(line), Contains(message));
    CHECK(facts_of(*plan("state of the art")).recursions == 0);
}

} // namespace pixelmill::test
