#include "core/error.hpp"
#include "core/waiting.hpp"
#include "filter/check/inspection.hpp"
#include "stream/stream.hpp"
#include "tests/support/test.hpp"

#include <numeric>

namespace pixelmill::test {
namespace {

using Indices = std::vector<std::int64_t>;

/// Frames at 25 a second, as fast as they are asked for. A negative count waits for a stop instead of ending.
struct CountedSource : Source {
    explicit CountedSource(int frames, bool live = false) : count(frames), facts{.live = live} {}
    [[nodiscard]] const SourceInfo& info() const override { return facts; }
    std::optional<Item> read(const std::stop_token& stop) override {
        if (next == fail_at)
            throw Error("the source broke");
        if (next < std::abs(count))
            return trial_frame({16, 2}, next++);
        if (count < 0)
            sleep_for(std::chrono::minutes(1), stop);
        return std::nullopt;
    }

    int count;
    SourceInfo facts;
    int next = 0;
    int fail_at = -1;
};

struct KeepingSink : Sink {
    VideoFormat accept(const VideoFormat& offered) override { return offered; }
    void write(const Frame& frame) override {
        frames.push_back(frame);
        on_write();
    }
    void finish() override { finished = true; }

    [[nodiscard]] Indices source_numbers() const {
        Indices numbers;
        for (const Frame& frame : frames)
            numbers.push_back(frame.properties.time / std::chrono::milliseconds(40));
        return numbers;
    }

    std::vector<Frame> frames;
    std::function<void()> on_write = [] {};
    bool finished = false;
};

struct StreamRig {
    explicit StreamRig(int frames, bool live = false, const StreamOptions& options = {})
        : source(std::make_shared<CountedSource>(frames, live)),
          stream(engine(), source, {}, {sink}, options) {}

    static Engine& engine() {
        static Engine shared({}, {});
        return shared;
    }

    std::shared_ptr<CountedSource> source;
    std::shared_ptr<KeepingSink> sink = std::make_shared<KeepingSink>();
    Stream stream;
};

} // namespace

TEST_CASE("time in a sink does not count as time on the device") {
    StreamRig rig(1);
    StreamStats in_sink;
    rig.sink->on_write = [&] { in_sink = rig.stream.stats(); };
    rig.stream.run();
    CHECK(in_sink.busy_since);
    CHECK_FALSE(in_sink.on_device_since);
}

TEST_CASE("a file loses no frame, however slow its sink") {
    StreamRig rig(30);
    rig.sink->on_write = [] { sleep_for(std::chrono::milliseconds(2), {}); };
    CHECK(rig.stream.run() == Stream::Outcome::finished);
    Indices all(30);
    std::iota(all.begin(), all.end(), 0);
    CHECK(rig.sink->source_numbers() == all);
    CHECK(rig.sink->finished);
    CHECK(rig.stream.stats().frames_out == 30);
}

TEST_CASE("a live source drops its oldest frames, and counts them") {
    StreamRig rig(200, true);
    rig.sink->on_write = [] { sleep_for(std::chrono::milliseconds(20), {}); };
    rig.stream.run();
    const StreamStats stats = rig.stream.stats();
    CHECK(stats.frames_dropped > 0);
    CHECK(stats.frames_out + stats.frames_dropped == 200);
    CHECK(rig.sink->source_numbers().back() == 199);
}

TEST_CASE("a finished frame does not wait for the next, and a stop leaves the sink unfinished") {
    StreamRig rig(-1);
    std::stop_source stop;
    rig.sink->on_write = [&] { stop.request_stop(); };
    CHECK(rig.stream.run(stop.get_token()) == Stream::Outcome::stopped);
    CHECK(rig.sink->frames.size() == 1);
    CHECK(!rig.sink->finished);
}

TEST_CASE("a failure at either end stops the other, and is thrown") {
    StreamRig bad_source(100);
    bad_source.source->fail_at = 10;
    CHECK_THROWS_WITH(bad_source.stream.run(), "the source broke");
    CHECK(!bad_source.sink->finished);

    StreamRig bad_sink(-100);
    bad_sink.sink->on_write = [] { throw Error("the sink broke"); };
    CHECK_THROWS_WITH(bad_sink.stream.run(), "the sink broke");
}

TEST_CASE("fps thins the frames evenly") {
    StreamRig rig(11, false, {.fps = 10});
    rig.stream.run();
    CHECK(rig.sink->source_numbers() == Indices{0, 2, 5, 7, 10});
    CHECK(rig.sink->frames.back().properties.index == 4);
}

TEST_CASE("a new chain applies between two frames, and a wrong one changes nothing") {
    StreamRig rig(30);
    rig.sink->on_write = [&] {
        if (rig.sink->frames.size() != 5)
            return;
        rig.stream.set_chain({Filter::parse("invert")});
        CHECK_THROWS_AS(rig.stream.set_chain({Filter::parse("lut file=/dev/null")}), UsageError);
    };
    rig.stream.run();

    std::vector<bool> inverted;
    for (const Frame& frame : rig.sink->frames)
        inverted.push_back(frame.planes[0].data[0] > 128);
    REQUIRE(inverted.size() == 30);
    CHECK(std::ranges::is_sorted(inverted));
    CHECK(!inverted[4]);
    CHECK(inverted[10]);
}

} // namespace pixelmill::test
