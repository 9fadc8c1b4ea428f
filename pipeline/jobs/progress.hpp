#pragma once

#include "stream/stream.hpp"

#include <list>
#include <mutex>

namespace pixelmill {

/// The work of several streams. Times are sums, so with many at once they exceed the wall time.
struct Totals {
    StreamStats streams;
    std::int64_t frames_reused = 0; ///< Found in finished segments. `streams.frames_out` leaves them out.
    std::size_t segments = 0;
    int jobs = 1;                        ///< The most streams at once.
    std::optional<double> fraction_done; ///< Of this run's work, from 0 to 1, if its end is known.

    /// Leaves `fraction_done` as it is.
    Totals& operator+=(const Totals& other);
};

/// Adds up a job's streams while they run. Thread-safe.
class Progress {
public:
    struct Workload {
        std::optional<Time> duration; ///< Of the video that is left to filter.
        std::int64_t frames_reused = 0;
        std::size_t segments = 0;
        int jobs = 1;
    };

    /// Resets the totals.
    void begin(const Workload& workload);
    /// Runs the stream. `overlap` of its frames belong to neighbouring segments, and are not counted.
    Stream::Outcome run(Stream& stream, const std::stop_token& stop, std::size_t overlap = 0);

    [[nodiscard]] Totals totals() const;

private:
    mutable std::mutex mutex_;
    std::optional<Time> duration_;
    Totals ended_;
    std::list<const Stream*> running_;
};

} // namespace pixelmill
