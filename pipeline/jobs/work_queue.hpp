#pragma once

#include <mutex>
#include <optional>
#include <vector>

namespace pixelmill {

/// Shares numbered items out in runs of neighbours, so that a worker's decoder can go on from one segment
/// into the next. Starting one on a video engine takes 50 ms, and stalls all others meanwhile. Thread-safe.
class WorkQueue {
public:
    WorkQueue(std::size_t items, std::size_t workers);

    /// The next of the worker's own run. After that it takes over the back half of the longest run.
    std::optional<std::size_t> next(std::size_t worker);

    /// How many items are in work together with this one, if all take equally long.
    [[nodiscard]] std::size_t company_of(std::size_t item) const;

private:
    struct Run {
        std::size_t first = 0;
        std::size_t end = 0;

        [[nodiscard]] std::size_t size() const { return end - first; }
    };

    const std::size_t full_rounds_;
    const std::size_t in_last_round_; ///< The first so many workers start with one item more.
    std::mutex mutex_;
    std::vector<Run> runs_;
};

} // namespace pixelmill
