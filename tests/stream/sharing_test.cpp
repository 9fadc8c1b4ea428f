#include "jobs/scheduling.hpp"
#include "tests/support/test.hpp"

#include <algorithm>

namespace pixelmill::test {

TEST_CASE("workers get runs of neighbours, and a quick one takes over the end of the longest") {
    WorkQueue queue(10, 3);
    std::vector<std::size_t> taken;
    while (const auto item = queue.next(1))
        taken.push_back(*item);
    CHECK(taken == std::vector<std::size_t>{4, 5, 6, 2, 3, 8, 9, 1, 0, 7});
    CHECK_FALSE(queue.next(0));
}

TEST_CASE("every item is given out once, however the workers take turns") {
    const std::size_t items = GENERATE(0, 1, 5, 16, 29);
    const std::size_t workers = GENERATE(1, 4, 16);
    WorkQueue queue(items, workers);
    std::vector<int> times(items);
    for (std::size_t turn = 0; const auto item = queue.next(turn * turn % workers); ++turn)
        ++times.at(*item);
    CHECK(times == std::vector<int>(items, 1));
}

TEST_CASE("the segments of a short last round get the threads of those that are missing") {
    const ThreadBudget budget({.cores = 16, .segments = 20, .jobs_within_memory = 99, .encodes = true});
    const WorkQueue queue(20, budget.jobs);
    std::vector<int> threads;
    for (std::size_t segment = 0; segment < 20; ++segment)
        threads.push_back(budget.encoder_threads(static_cast<int>(queue.concurrency_at(segment))));
    CHECK(std::ranges::count(threads, 1) == 16);
    CHECK(std::ranges::count(threads, 6) == 4);
}

TEST_CASE("a video engine frees the cores for encoders, and otherwise works beside software") {
    ThreadBudget::Work work{.cores = 16, .segments = 30, .jobs_within_memory = 99, .video_engine = true};
    CHECK(ThreadBudget(work).jobs == 10);
    CHECK(ThreadBudget(work).in_hardware == 7);
    work.ample_video_engine = true;
    CHECK(ThreadBudget(work).jobs == 7);
    CHECK(ThreadBudget(work).in_hardware == 7);
    work.encodes = true;
    CHECK(ThreadBudget(work).in_hardware == 16);
    work.jobs_within_memory = 1;
    CHECK(ThreadBudget(work).in_hardware == 0);
    CHECK(ThreadBudget(work).decoder_threads == 16);
}

} // namespace pixelmill::test
