#pragma once

#include "core/waiting.hpp"

#include <map>
#include <string>
#include <vector>

namespace pixelmill {

/// Finds the stream that makes a shared worker fail. After the first failure the streams run together again.
/// After each further one they are split in two, and a stream that then fails alone is disabled. That takes
/// at most 2 + log2(n) failures for n streams.
class FailurePolicy {
public:
    /// Failures count for this long, and so do the splits.
    static constexpr Time memory = std::chrono::hours(1);

    struct Failure {
        std::string kernels;              ///< That the worker was for.
        std::vector<std::string> streams; ///< Those of its streams that may be the cause.
        bool blames = true;               ///< False if none of them can be.
        bool may_split = true;            ///< Whether there is room for another worker.
        Time age{};                       ///< Of the worker.
    };

    struct Verdict {
        Time pause{};         ///< Before the streams start again.
        bool disable = false; ///< There was one stream, and it is the cause.
    };

    Verdict judge(const Failure& failure, Clock::time_point now = Clock::now());

    /// Streams with the same kernels share a worker if they have the same part. It is empty before any split.
    [[nodiscard]] std::string part_of(const std::string& stream, const std::string& kernels,
                                      Clock::time_point now = Clock::now()) const;
    /// For a stream whose code has changed: its failures no longer count, but it stays in its part.
    void forgive(const std::string& stream);
    void forget(const std::string& stream) { records_.erase(stream); }

private:
    struct Record {
        std::string kernels;
        std::string part;
        int failures = 0;
        Clock::time_point failed_at;
        Backoff backoff;
    };

    std::map<std::string, Record> records_;
};

} // namespace pixelmill
