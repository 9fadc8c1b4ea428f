#include "filter/run/runner.hpp"
#include "tests/filter/harness.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {
namespace {

constexpr Size side_input_size{16, 2};

/// The "file" is named after the seed of its noise. Those with an even seed are stored mirrored.
Frame load_noise(const std::string& path) {
    const int seed = std::stoi(std::filesystem::path(path).filename());
    const Picture upright = noise(side_input_size, seed);
    if (seed % 2 != 0)
        return to_frame(upright);
    Frame frame = to_frame(
        paint(side_input_size, [&](int x, int y) { return upright.at(side_input_size.width - 1 - x, y); }));
    frame.format.orientation.mirror_x = true;
    return frame;
}

PlanRequest side_input_request(const std::vector<std::string>& chain) {
    return request_for({.size = side_input_size, .pixels = pixels::rgba8}, chain, pixels::rgba8);
}

} // namespace

TEST_CASE("pictures given as arguments are upright, last for every frame, and change with the plan") {
    const Scratch scratch;
    // The blur's pictures could take the surfaces of the two, and `next` makes the plan hold a frame back.
    const std::string halves = scratch.write(
        "halves.cl", "Pixel halves(Pixel p, Place at, Picture top, Picture bottom, Picture next) {"
                     "  return at.y == 0 ? load(top, at.x, at.y) : load(bottom, at.x, at.y); }");
    for (const Way way : both_storages) {
        INFO(way.name());
        const Engine device({.storage = way.storage}, load_noise);
        PlanRunner runner(device);
        for (const unsigned top : {1, 4}) {
            const std::string filter = fmt::format("{} top={} bottom=2", halves, top);
            // The frame that is held back has its pictures already, so it is finished with the old plan.
            CHECK(runner.use(make_plan(device, side_input_request({"blur", filter}))).size() ==
                  (top == 1 ? 0 : 1));
            const Picture expected = paint(side_input_size, [&](int x, int y) {
                return noise(side_input_size, y == 0 ? top : 2).at(x, y);
            });
            std::vector<Frame> results;
            for (int frame = 0; frame < 5; ++frame)
                std::ranges::move(runner.submit(to_frame(noise(side_input_size, 9))).wait(),
                                  std::back_inserter(results));
            CHECK(results.size() == 4);
            for (const Frame& result : results)
                check_close(from_frame(result), expected, 0);
        }
    }
}

TEST_CASE("side data stays with its frame through a filter that holds frames back") {
    std::vector<Frame> frames(3, to_frame(noise(side_input_size)));
    for (Frame& frame : frames)
        frame.side_data = {Generation::create(1), std::make_shared<const std::string>("caption")};
    const auto results =
        apply(engine(StorageChoice::buffer), side_input_request({"deinterlace order=top"}), frames);
    REQUIRE(results.size() == frames.size());
    for (std::size_t i = 0; i < frames.size(); ++i) {
        CHECK(results[i].side_data.generation == frames[i].side_data.generation);
        CHECK(results[i].side_data.captions == frames[i].side_data.captions);
    }
}

} // namespace pixelmill::test
