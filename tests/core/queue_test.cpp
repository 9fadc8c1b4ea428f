#include "core/queue.hpp"

#include "tests/support/test.hpp"

#include <future>
#include <thread>

namespace pixelmill::test {

TEST_CASE("a waiting queue hands every item over in order") {
    Queue<int> queue(2);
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
    Queue<int> queue(2, Queue<int>::WhenFull::drop_oldest);
    for (int i = 0; i < 5; ++i)
        queue.push(i);
    CHECK(queue.dropped() == 3);
    CHECK(queue.pop() == 3);
    CHECK(queue.pop() == 4);
}

TEST_CASE("cancelling wakes a producer and discards the items") {
    Queue<int> queue(1);
    queue.push(1);
    auto pushed = std::async(std::launch::async, [&] { return queue.push(2); });
    queue.cancel();
    CHECK_FALSE(pushed.get());
    CHECK_FALSE(queue.pop());
}

TEST_CASE("skipping to the newest item counts the others as dropped") {
    Queue<int> queue(4);
    for (const int item : {1, 2, 3})
        queue.push(item);
    queue.skip_to_newest();
    CHECK(queue.pop() == 3);
    CHECK(queue.dropped() == 2);
}

} // namespace pixelmill::test
