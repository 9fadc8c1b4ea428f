#include "daemon/net/reader_queue.hpp"
#include "live/pacer.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {

using namespace std::chrono_literals;

TEST_CASE("a reader's queue drops its oldest messages, by bytes and by age, and never the newest") {
    ReaderQueue queue({.bytes = 5, .age = 1s});
    const auto now = Clock::now();
    for (const char* text : {"one", "two", "too long"})
        queue.push({.head = text}, now);
    CHECK(queue.trim(now) == 2);
    CHECK(queue.pop()->head == "too long");

    queue.push({.head = "a"}, now);
    queue.push({.head = "b"}, now + 2s);
    CHECK(queue.trim(now + 2s) == 1);
    CHECK(queue.pop()->head == "b");
}

TEST_CASE("a camera's burst is spread out, and the delay drains") {
    Pacer pacer(Pace::catch_up);
    const auto start = Clock::now();
    for (int frame = 0; frame < 5; ++frame)
        CHECK(pacer.due(50ms, start) == start + frame * 40ms);
    for (int frame = 1; frame <= 30; ++frame)
        CHECK((pacer.due(50ms, start + frame * 50ms) == start + frame * 50ms) == (frame >= 16));
}

} // namespace pixelmill::test
