#include "core/error.hpp"
#include "core/process.hpp"
#include "tests/support/test.hpp"

#include <csignal>
#include <thread>

namespace pixelmill::test {

constexpr Time child_patience = std::chrono::minutes(1);

TEST_CASE("a child reads its input, and its outputs and status are collected") {
    Process child({"sh", "-c", "cat; echo $word >&2; exit 3"}, {"word=hello"}, "some input");
    CHECK(child.wait(child_patience).value().status == 3);
    CHECK(child.output() == "some input");
    CHECK(child.errors() == "hello\n");
}

TEST_CASE("waiting for a child ends at the limit, or when the child does") {
    Process child({"sleep", "600"});
    CHECK_FALSE(child.wait(std::chrono::milliseconds(5)));
    const std::jthread other([&] { child.send(SIGTERM); });
    CHECK(child.wait(child_patience).value().signal == SIGTERM);
}

TEST_CASE("a child is killed when what started it is gone") {
    std::optional<Process> child;
    std::jthread([&] { child.emplace(std::vector<std::string>{"sleep", "600"}); }).join();
    CHECK(child->wait(child_patience).value().signal == SIGKILL);
}

// ThreadSanitizer turns vfork into fork, and the child then fails with a status.
TEST_CASE("a program that cannot start is an error") {
    try {
        Process child({"/no/such/program"});
        CHECK(child.wait(child_patience).value().status != 0);
    } catch (const Error& error) {
        CHECK_THAT(error.what(), Contains("cannot start /no/such/program: No such file"));
    }
}

} // namespace pixelmill::test
