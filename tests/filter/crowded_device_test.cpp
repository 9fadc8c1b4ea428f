#include "filter/filter.hpp"
#include "filter/run/runner.hpp"
#include "tests/support/test.hpp"

#include <cstring>
#include <list>

namespace pixelmill::test {

TEST_CASE("frames stay right and timings complete while other streams come and go") {
    // Images make a CPU take a GPU's path. These frames are large enough for the three queues.
    const Engine engine({.storage = StorageChoice::image}, {});
    const VideoFormat format{.size = {1024, 1024}, .pixels = pixels::grey8, .colour = {.full_range = true}};
    PlanRunner runner(engine);
    runner.use(make_plan(
        engine, {.input = format, .chain = {Filter::parse("invert")}, .outputs = {std::identity()}}));

    constexpr int frames = 30;
    FramePool pool;
    std::list<PlanRunner> others;
    std::vector<FrameFuture> pending;
    for (int number = 0; number < frames; ++number) {
        while (number == 4 && others.size() < 3)
            others.emplace_back(engine);
        if (number == 26)
            others.clear();
        const Frame frame = pool.make(format);
        std::memset(frame.planes[0].data, number, packed_bytes(format));
        pending.push_back(runner.submit(frame));
    }

    DeviceClock clock;
    for (int number = 0; number < frames; ++number) {
        const Frame result = pending[number].wait().at(0);
        CHECK(result.planes[0].data[0] == 255 - number);
        CHECK(result.planes[0].data[packed_bytes(format) - 1] == 255 - number);
        clock.add(pending[number]);
        // Frames 4 to 19 are counted together, when the last of them is timed, and so are 20 to 26.
        const int counted = number < 4 || number >= 26 ? number + 1 : (number < 19 ? 4 : 20);
        CHECK(clock.timings().passes.at(0).frames == counted);
    }
}

} // namespace pixelmill::test
