// The limits on what events keep, in memory and on the disk.
#include "daemon/events/event_store.hpp"
#include "live/packet_history.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <limits>

namespace pixelmill::test {
namespace {

/// Ten packets a second, of which the first is a keyframe.
void add_seconds(PacketHistory& history, int from, int to, std::size_t bytes,
                 const Generation& generation = {}) {
    for (int i = from * 10; i < to * 10; ++i)
        history.add({.kind = i % 10 == 0 ? LivePacket::Kind::keyframe : LivePacket::Kind::frame,
                     .time = std::chrono::milliseconds(100 * i),
                     .bytes = bytes,
                     .generation = generation});
}

void write_stored_event(const Scratch& state, const Event& event) {
    nlohmann::json stored = write_event(event);
    stored["version"] = 1;
    std::ignore = state.write(fmt::format("{}.json", event.id), stored.dump());
}

} // namespace

TEST_CASE("the history starts at the last keyframe that is early enough") {
    PacketHistory history;
    add_seconds(history, 0, 5, 100);
    history.forget_before(from_seconds(2.9));
    CHECK(history.packets().front().time == from_seconds(2));
    CHECK(history.packets().size() == 30);
}

TEST_CASE("the history keeps to its bound, even within one group of pictures") {
    PacketHistory history;
    add_seconds(history, 0, 20, 1 << 20);
    CHECK(history.packets().front().time == from_seconds(14));
    history.add({.bytes = PacketHistory::max_bytes});
    CHECK(history.empty());
}

TEST_CASE("the history gives out nothing of a chain that has been replaced") {
    PacketHistory history;
    const Generation unmasked = Generation::create(1);
    add_seconds(history, 0, 3, 100, unmasked);
    add_seconds(history, 3, 4, 100, Generation::create(2));
    unmasked.mark_outdated();
    CHECK(history.packets().front().time == from_seconds(3));
}

TEST_CASE("a history that starts again takes nothing earlier, even if it comes late") {
    PacketHistory history;
    add_seconds(history, 0, 3, 100);
    history.start_again_at(from_seconds(3.5));
    add_seconds(history, 3, 5, 100);
    CHECK(history.packets().front().time == from_seconds(4));
}

TEST_CASE("events without a recording are limited for each stream, in number and in age") {
    const Scratch state;
    const Date now = std::chrono::system_clock::now();
    const Date long_ago = now - EventStore::longest_without_clips - std::chrono::hours(1);
    const std::filesystem::path clip = state.write("clip.mp4", "x");
    write_stored_event(state, {.id = 1, .stream = "yard", .end = long_ago});
    write_stored_event(state, {.id = 2, .stream = "yard", .end = now});
    write_stored_event(state, {.id = 3, .stream = "door", .end = long_ago, .clips = {{.file = clip}}});
    for (EventId id = 4; id <= 4 + EventStore::most_without_clips; ++id)
        write_stored_event(state, {.id = id, .stream = "door", .end = now});
    std::ignore = state.write("9999.json", R"({"version": 1, "id": "damaged"})");

    EventStore store(clip.parent_path());
    for (const auto limit = std::chrono::steady_clock::now() + std::chrono::minutes(1);
         store.find(1) && std::chrono::steady_clock::now() < limit;)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    const auto kept =
        store.list(std::numeric_limits<EventId>::max(), 2000, [](const Event&) { return true; });
    REQUIRE(kept.size() == EventStore::most_without_clips + 2);
    CHECK(std::vector{kept.rbegin()[0].id, kept.rbegin()[1].id, kept.rbegin()[2].id} ==
          std::vector<EventId>{2, 3, 5});
}

} // namespace pixelmill::test
