#include "live/input_connection.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {

using namespace std::chrono_literals;

TEST_CASE("a camera's burst is spread out, and the delay drains") {
    Pacer pacer(Pace::catch_up);
    const auto start = Clock::now();
    for (int frame = 0; frame < 5; ++frame)
        CHECK(pacer.due(50ms, start) == start + frame * 40ms);
    for (int frame = 1; frame <= 30; ++frame)
        CHECK((pacer.due(50ms, start + frame * 50ms) == start + frame * 50ms) == (frame >= 16));
}

} // namespace pixelmill::test
