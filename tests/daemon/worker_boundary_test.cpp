#include "core/error.hpp"
#include "daemon/workers/failure_policy.hpp"
#include "daemon/workers/hang_detector.hpp"
#include "daemon/workers/input_feed.hpp"
#include "tests/support/test.hpp"

#include <sys/mman.h>

namespace pixelmill::test {
namespace {

/// The two sides of a channel that carries frames, in one process.
struct FrameBoundary {
    message::SharedFrame cross(const Frame& frame) {
        REQUIRE(near.send(message::ToInput(sender.share(frame).value())));
        return std::get<message::SharedFrame>(far.receive<message::ToInput>().value());
    }

    std::pair<Channel, PassedFile> ends = Channel::open();
    Channel& near = ends.first;
    Channel far{std::move(*ends.second)};
    GenerationTable generations;
    FrameReceiver receiver{generations};
    FrameSender sender{[this](const message::NewBuffer& buffer) {
        receiver.add(buffer);
        return true;
    }};
};

constexpr Size boundary_size{16, 8};

Frame grey_frame_in(FramePool pool) {
    Frame frame = pool.make({.size = boundary_size, .pixels = pixels::grey8});
    std::fill_n(frame.planes[0].data, boundary_size.area(), 7);
    return frame;
}

} // namespace

TEST_CASE("a frame crosses with all its side data, and its buffer comes back with its last copy") {
    FrameBoundary boundary;
    const bool shared = GENERATE(true, false);
    Frame sent = grey_frame_in(shared ? FramePool(make_shared_block) : FramePool());
    sent.properties = {.time = Time(5), .index = 3, .after_break = true};
    // The results are longer than a socket's share of a message.
    sent.side_data = {.generation = boundary.generations.create(),
                      .captions = std::make_shared<std::string>("words"),
                      .results = Results({{"histogram", std::vector<double>(20'000, 0.5), 1}}),
                      .boxes = std::make_shared<std::vector<Box>>(1, Box{0, 0, 1, 0.5})};

    std::optional<Frame> got = boundary.receiver.take(boundary.cross(sent));
    CHECK(got->format == sent.format);
    CHECK(std::tuple(got->properties.time, got->properties.index, got->properties.after_break) ==
          std::tuple(Time(5), 3, true));
    CHECK(*got->side_data.captions == "words");
    CHECK(std::ranges::equal(got->side_data.results.all(), sent.side_data.results.all()));
    CHECK(*got->side_data.boxes == *sent.side_data.boxes);
    sent.planes[0].data[0] = 9;
    CHECK(got->planes[0].data[0] == (shared ? 9 : 7));

    CHECK_FALSE(got->side_data.generation.outdated());
    boundary.generations.retire(sent.side_data.generation, got->properties.decoded_at);
    CHECK(got->side_data.generation.outdated());
    CHECK_FALSE(boundary.generations.admits(*got));
    got->properties.decoded_at -= std::chrono::seconds(1);
    CHECK(boundary.generations.admits(*got));

    CHECK(boundary.sender.lent() == 1);
    got.reset();
    CHECK(boundary.sender.lent() == 0);
}

TEST_CASE("the buffer of a frame that is not sent keeps no descriptor open, and can cross later") {
    const auto open_files = [] {
        return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
    };
    FrameBoundary boundary;
    const auto before = open_files();
    const Frame frame = grey_frame_in(FramePool(make_shared_block));
    boundary.sender.announce_buffer_of(frame);
    CHECK(open_files() == before);
    CHECK(boundary.receiver.take(boundary.cross(frame)).planes[0].data[0] == 7);
}

TEST_CASE("a frame or message that a damaged worker sends is refused") {
    FrameBoundary boundary;
    const message::SharedFrame good = boundary.cross(grey_frame_in({}));
    const std::vector<std::function<void(message::SharedFrame&)>> damages{
        [](auto& frame) { frame.format.size.height *= 2; },
        [](auto& frame) { frame.format.size.width = -16; },
        [](auto& frame) { frame.format.pixels = pixels::rgba8; },
        [](auto& frame) { frame.format.pixels.channels[1].plane = 4; },
        [](auto& frame) { frame.format.pixels.channels[0].offset = 1; },
        [](auto& frame) { frame.format.original_pixels = 1; },
        [](auto& frame) { ++*frame.buffer; }};
    for (const auto& damage : damages) {
        message::SharedFrame frame = good;
        damage(frame);
        CHECK_THROWS_AS(boundary.receiver.take(frame), Error);
    }

    const auto unsealed = std::make_shared<Descriptor>(memfd_create("shrinks", MFD_CLOEXEC));
    REQUIRE(ftruncate(unsealed->get(), 4096) == 0);
    CHECK_THROWS_AS(boundary.receiver.add({1, unsealed}), Error);

    // Each message is whole as what it is, and nonsense as what it is read as.
    REQUIRE(boundary.near.send(message::FromStream(message::Finished{})));
    CHECK_THROWS_AS(boundary.far.receive<message::FromWorker>(), Error);
    REQUIRE(boundary.near.send(message::FromStream(message::NewBuffer{.number = UINT64_MAX})));
    CHECK_THROWS_AS(boundary.far.receive<message::FromWorker>(), Error);
}

TEST_CASE("a worker that takes no frames does not hold up their input") {
    InputFeed feed;
    auto [near, far] = Channel::open();
    feed.add(std::move(near));
    for (int count = 0; count < 100; ++count)
        feed.push(grey_frame_in({}));
    CHECK(feed.dropped() == 100 - 16);
    far.reset();
    CHECK_FALSE(feed.flush());
}

TEST_CASE("splitting finds the stream at fault among 150 in ten failures, at growing intervals") {
    const std::string culprit = std::to_string(GENERATE(0, 77, 149));
    FailurePolicy policy;
    Time pause{};
    for (int failures = 1;; ++failures) {
        REQUIRE(failures <= 10);
        FailurePolicy::Failure failure{.kernels = "k.cl", .age = std::chrono::minutes(1)};
        for (int number = 0; number < 150; ++number)
            if (policy.part_of(std::to_string(number), "k.cl") == policy.part_of(culprit, "k.cl"))
                failure.streams.push_back(std::to_string(number));
        const FailurePolicy::Verdict verdict = policy.judge(failure);
        CHECK(verdict.pause >=
              std::min<Time>(2 * std::exchange(pause, verdict.pause), std::chrono::seconds(5)));
        if (verdict.disable) {
            CHECK(failure.streams == std::vector{culprit});
            break;
        }
    }
    CHECK(policy.part_of("1", "k.cl").empty());
}

TEST_CASE("a stream is not disabled for kills, or for failures that are far apart") {
    FailurePolicy policy;
    for (int round = 0; round < 3; ++round) {
        const auto now = Clock::now() + round * 2 * FailurePolicy::memory;
        CHECK_FALSE(policy.judge({.streams = {"door"}}, now).disable);
        CHECK_FALSE(policy.judge({.streams = {"door"}, .blames = false}, now).disable);
    }
}

TEST_CASE("a hang is noticed within five seconds, and slow frames are no hang") {
    HangDetector detector;
    for (int check = 0; check < 100; ++check)
        CHECK_FALSE(detector.hangs(Clock::time_point(Time(check / 12)), hang_limit, false));
    Time waited = heartbeat_interval; // The wait may have begun just after a check.
    while (!detector.hangs(Clock::time_point(), hang_limit, false))
        waited += heartbeat_interval;
    CHECK(waited <= std::chrono::milliseconds(4500));
}

} // namespace pixelmill::test
