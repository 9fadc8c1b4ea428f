// Results and state in the short form, and `stats`.
#include "core/error.hpp"
#include "core/frame_pool.hpp"
#include "filter/chain_results.hpp"
#include "filter/run/runner.hpp"
#include "tests/filter/harness.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <cmath>
#include <random>

namespace pixelmill::test {
namespace {

std::vector<Frame> measured(const std::vector<std::string>& chain, const std::vector<Frame>& frames,
                            StorageChoice storage) {
    return apply(engine(storage), request_for(frames[0].format, chain, frames[0].format.pixels), frames);
}

Numbers result_in(const Frame& frame, const std::string& name) {
    const pixelmill::Result* result = frame.side_data.results.find(name);
    REQUIRE(result != nullptr);
    return result->numbers;
}

/// YUV at video levels, whose samples are all random.
Frame random_video_frame(Size size, unsigned seed) {
    Frame frame = FramePool().make(VideoFormat{.size = size}.stored_as(pixels::yuv420));
    std::minstd_rand random(seed);
    for (std::size_t i = 0; i < packed_bytes(frame.format); ++i)
        frame.planes[0].data[i] = 16 + random() % 220;
    return frame;
}

double luma_in(const Frame& frame, int x, int y) {
    const auto [width, height] = frame.format.size;
    const Plane& plane = frame.planes[0];
    return (plane.data[std::clamp(y, 0, height - 1) * plane.stride + std::clamp(x, 0, width - 1)] - 16) /
           219.0;
}

} // namespace

TEST_CASE("sums of every length count each pixel once, at every size") {
    const Scratch scratch;
    const std::string sums = scratch.write("sums.cl", R"(
        //! result pixels int
        //! result colour float3
        //! result reds uint[200]
        //! result pairs int[4096]
        void sums(Pixel p, Sum pixels, Sum colour, Sum reds, Sum pairs) {
            const lane_int red = to_int(p.r * 255.0f + 0.5f), green = to_int(p.g * 255.0f + 0.5f);
            add_to(pixels, -1);
            add_at(colour, 0, p.r), add_at(colour, 2, p.b);
            add_at(reds, red - 10, 1);
            add_at(pairs, red / 4 * 64 + green / 4, 2);
        })");
    for (const Way& way : both_storages) {
        for (const Size size : {Size{1, 1}, Size{17, 3}, Size{531, 270}}) {
            INFO(way.name() << ", width " << size.width);
            const Picture picture = noise(size);
            Numbers colour(3), reds(200), pairs(4096);
            for (const auto [r, g, b, a] : picture.pixels) {
                const long red = std::lround(r * 255);
                colour[0] += r, colour[2] += b;
                if (red >= 10 && red < 210)
                    ++reds[red - 10];
                pairs[red / 4 * 64 + std::lround(g * 255) / 4] += 2;
            }
            const std::vector<Frame> frames =
                measured({sums}, {to_frame(picture), to_frame(picture)}, way.storage);
            CHECK(result_in(frames[1], "pixels") == Numbers{-1.0 * size.area()});
            CHECK(result_in(frames[1], "reds") == reds);
            CHECK(result_in(frames[1], "pairs") == pairs);
            for (int channel = 0; channel < 3; ++channel)
                CHECK(std::abs(result_in(frames[1], "colour")[channel] - colour[channel]) <=
                      1e-5 * colour[channel]);
            CHECK(result_in(frames[0], "colour") == result_in(frames[1], "colour"));
            check_close(from_frame(frames[1]), picture, 0);
        }
    }
}

TEST_CASE("a state can have a float for each pixel, which a later function shows") {
    const Scratch scratch;
    const std::string peak = scratch.write("peak.cl", R"(
        //! state peak float[width * height]
        void keep(Pixel p, Place at, __global float *peak) { store_floats(peak, at, greater(load_floats(peak, at), p.r)); }
        Pixel show(Pixel p, Place at, __global const float *peak) { p.r = load_floats(peak, at); return p; })");
    const std::vector pictures{noise({37, 5}, 1), noise({37, 5}, 2)};
    const Picture expected = paint({37, 5}, [&](int x, int y) {
        Rgba pixel = pictures[1].at(x, y);
        pixel[0] = std::max(pixel[0], pictures[0].at(x, y)[0]);
        return pixel;
    });
    for (const Way& way : both_storages)
        check_close(filtered({peak}, pictures, way)[1], expected, 0.01);
}

TEST_CASE("a measuring function may be written for one pixel") {
    const Scratch scratch;
    const std::string count = scratch.write("count.cl", R"(
        //! result bright uint
        void count(Pixel p, Sum bright) { if (p.r > 0.5f) add_to(bright, 1); }
        Pixel show(Pixel p, __global const uint *bright) { if (p.r > 0.5f) p.g = *bright / 255.0f; return p; })");
    const Picture picture = paint({37, 5}, [](int x, int) { return Rgba{x < 20 ? 1.0 : 0.0, 0, 0, 1}; });
    const Frame frame = measured({count}, {to_frame(picture)}, StorageChoice::buffer).at(0);
    CHECK(
        facts_of(*make_plan(engine(StorageChoice::buffer), request_for(frame.format, {count}, pixels::rgba8)))
            .notices.empty());
    CHECK(result_in(frame, "bright") == Numbers{100});
    CHECK(from_frame(frame).at(0, 0)[1] == 100 / 255.0);
}

TEST_CASE("stats agrees with a plain reference, and leaves the frame as it is") {
    CHECK_FALSE(changes_pixels(Filter::parse("stats")));
    for (const Way& way : both_storages) {
        const Size size{70, 22};
        const std::vector frames{random_video_frame(size, 1), random_video_frame(size, 2),
                                 random_video_frame(size, 3)};
        const std::vector<Frame> results = measured({"stats"}, frames, way.storage);
        for (std::size_t n = 0; n < frames.size(); ++n) {
            Numbers histogram(256);
            std::map<std::string, double> sums;
            for (int y = 0; y < size.height; ++y) {
                for (int x = 0; x < size.width; ++x) {
                    const auto at = [&](int dx, int dy) { return luma_in(frames[n], x + dx, y + dy); };
                    ++histogram[std::lround(at(0, 0) * 255)];
                    sums["mean"] += at(0, 0);
                    sums["sharpness"] +=
                        std::abs(at(0, 0) - (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) / 4);
                    sums["change"] += std::abs(at(0, 0) - luma_in(frames[n == 0 ? 0 : n - 1], x, y));
                }
            }
            INFO(way.name() << ", frame " << n);
            CHECK(result_in(results[n], "histogram") == histogram);
            for (const auto& [name, sum] : sums)
                CHECK(std::abs(result_in(results[n], name).at(0) - sum / size.area()) <=
                      1e-5 * sum / size.area());
            const std::uint8_t* samples = frames[n].planes[0].data;
            CHECK(std::equal(samples, samples + packed_bytes(frames[n].format), results[n].planes[0].data));
        }
    }
}

TEST_CASE("nothing behind a mask is measured") {
    const std::vector<std::string> chain{"mask polygon=0,0,0.5,0,0.5,1,0,1", "stats"};
    const auto lines = [&](const std::vector<Frame>& frames) {
        std::string text;
        for (const Frame& frame : measured(chain, frames, StorageChoice::buffer))
            text += ResultsLine{.results = frame.side_data.results}.json();
        return text;
    };
    const Size size{64, 22};
    const std::vector frames{random_video_frame(size, 1), random_video_frame(size, 2)};
    const std::string before = lines(frames);
    for (int y = 0; y < size.height; ++y)
        std::fill_n(frames[1].planes[0].data + y * size.width, size.width / 2, 235);
    CHECK(lines(frames) == before);
    frames[1].planes[0].data[size.width - 1] ^= 16;
    CHECK(lines(frames) != before);

    const Picture white = paint(size, [](int, int) { return Rgba{1, 1, 1, 1}; });
    CHECK(std::abs(result_in(measured(chain, {to_frame(white)}, StorageChoice::buffer).at(0), "mean").at(0) -
                   0.5) < 1e-5);
}

TEST_CASE("a short filter that would measure wrongly is told why") {
    const Scratch scratch;
    const auto [code, message] = GENERATE(table<const char*, const char*>({
        {"//! result n int\nPixel f(Pixel p, Sum n) { return p; }", "may only read 'n'"},
        {"//! state n int\nPixel f(Pixel p, __global int *n) { return p; }", "may only read 'n'"},
        {"//! result n float[9]\nvoid f(Pixel p, Sum n) {}", "at most 8 floats"},
        {"//! result n int\nvoid f(Pixel p, Sum n, Sum m) {}", "`//! result m float`"},
        {"//! result n int\nvoid f(Pixel p, Sum n, Luma other) {}", "named previous"},
    }));
    CHECK_THROWS_WITH(filtered({scratch.write("f.cl", code)}, noise({4, 4})), Contains(message));
}

} // namespace pixelmill::test
