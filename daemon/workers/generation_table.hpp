#pragma once

#include "core/frame.hpp"

#include <map>
#include <mutex>

namespace pixelmill {

/// Greater than 0, and than any number that this process has got here before.
std::uint64_t unique_number();

/// A generation crosses between processes as its numbers. Each process has one of these tables, to turn them
/// back into generations that know whether they are outdated. Thread-safe.
class GenerationTable {
public:
    /// A generation whose number is not known has been replaced, unless it is newer than the table.
    [[nodiscard]] Generation resolve(const std::vector<std::uint64_t>& numbers);

    // For the supervisor.
    [[nodiscard]] Generation create();
    /// Marks a generation as outdated. It may still finish the frames that were decoded before `cutoff`.
    void retire(const Generation& generation, std::chrono::system_clock::time_point cutoff);
    /// Whether every chain that the frame has passed was allowed to take it. A worker that is slow to change
    /// a chain sends frames for which that is not so.
    [[nodiscard]] bool admits(const Frame& frame) const;
    [[nodiscard]] std::vector<std::uint64_t> current() const;

    /// For a worker: takes over the supervisor's `current`.
    void update(const std::vector<std::uint64_t>& current);

private:
    struct Retired {
        std::chrono::system_clock::time_point cutoff;
        std::chrono::steady_clock::time_point kept_until;
    };

    mutable std::mutex mutex_;
    std::map<std::uint64_t, Generation> current_;
    std::map<std::uint64_t, Retired> retired_;
    std::uint64_t known_up_to_ = UINT64_MAX;
};

} // namespace pixelmill
