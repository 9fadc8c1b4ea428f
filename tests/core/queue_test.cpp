#include "core/queue.hpp"

#include "tests/support/test.hpp"

#include <future>
#include <thread>

namespace pixelmill::test {

TEST_CASE("a waiting queue hands every item over in order") {
    Queue<int> queue({.items = 2});
    const std::jthread producer([&] {
        for (int i = 0; i < 1000; ++i)
            queue.push(i);
        queue.close();
    });
    int expected = 0;
    while (const auto item = queue.pop())
        REQUIRE(*item == expected++);
    CHECK(expected == 1000);
}

TEST_CASE("a dropping queue keeps the newest items and counts the others") {
    Queue<int> queue({.items = 2, .when_full = WhenFull::drop_oldest});
    for (int i = 0; i < 5; ++i)
        queue.push(i);
    CHECK(queue.dropped() == 3);
    CHECK(queue.pop() == 3);
    CHECK(queue.pop() == 4);
}

TEST_CASE("cancelling wakes a producer and discards the items") {
    Queue<int> queue({.items = 1});
    queue.push(1);
    auto pushed = std::async(std::launch::async, [&] { return queue.push(2); });
    queue.cancel();
    CHECK_FALSE(pushed.get());
    CHECK_FALSE(queue.pop());
}

TEST_CASE("skipping to the newest item counts the others as dropped") {
    Queue<int> queue({.items = 4});
    for (const int item : {1, 2, 3})
        queue.push(item);
    queue.skip_to_newest();
    CHECK(queue.pop() == 3);
    CHECK(queue.dropped() == 2);
}

TEST_CASE("a queue drops its oldest items, by bytes and by age, and never the newest") {
    using namespace std::chrono_literals;
    Queue<std::string> queue({.bytes = 5, .age = 1s, .when_full = WhenFull::drop_oldest});
    const auto now = Clock::now();
    for (const std::string text : {"one", "two", "too long"})
        queue.push(text, text.size(), now);
    CHECK(queue.dropped() == 2);
    CHECK(queue.pop() == "too long");

    queue.push("a", 1, now);
    queue.push("b", 1, now + 2s);
    CHECK(queue.dropped() == 3);
    CHECK(queue.pop() == "b");
}

TEST_CASE("a growing queue keeps every item, and says when it is full") {
    Queue<int> queue({.bytes = 5, .when_full = WhenFull::grow});
    queue.push(1, 4);
    CHECK_FALSE(queue.full());
    queue.push(2, 4);
    CHECK(queue.full());
    CHECK(queue.try_pop() == 1);
    CHECK_FALSE(queue.full());
    CHECK(queue.try_pop() == 2);
    CHECK_FALSE(queue.try_pop());
}

TEST_CASE("side items and the others keep their order, and do not push each other out") {
    Queue<int> queue({.items = 1, .when_full = WhenFull::drop_oldest});
    queue.push(-1);
    for (int i = 0; i < 300; ++i)
        queue.push_side_item(i);
    CHECK(queue.dropped() == 0);
    queue.push(-2);
    CHECK(queue.dropped() == 1);
    for (int i = 300 - 256; i < 300; ++i)
        REQUIRE(queue.pop() == i);
    CHECK(queue.pop() == -2);
}

} // namespace pixelmill::test
