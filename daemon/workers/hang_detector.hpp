#pragma once

#include "core/waiting.hpp"

#include <ctime>
#include <optional>

namespace pixelmill {

inline constexpr Time heartbeat_interval = std::chrono::milliseconds(250);
/// How long a worker may take for one frame, or be silent.
inline constexpr Time hang_limit = std::chrono::seconds(4);

/// Says when a wait has lasted too long. Call it once for each `heartbeat_interval`. It counts those calls,
/// so the time for which the process was suspended does not count.
class HangDetector {
public:
    /// `since` is when the current wait began. Work that is done `on_cpu` may only be waiting for a core on a
    /// busy machine. So the process must also have had some processor time, or else five times as long to get
    /// it.
    bool hangs(std::optional<Clock::time_point> since, Time limit, bool on_cpu) {
        if (std::exchange(since_, since) != since || !since) {
            waited_ = {};
            return false;
        }
        if (waited_ == Time{})
            processor_time_ = std::clock();
        waited_ += heartbeat_interval;
        if (waited_ < limit)
            return false;
        const Time used = from_seconds(static_cast<double>(std::clock() - processor_time_) / CLOCKS_PER_SEC);
        return !on_cpu || used >= limit / 8 || waited_ >= 5 * limit;
    }

private:
    std::optional<Clock::time_point> since_;
    Time waited_{};
    std::clock_t processor_time_ = 0;
};

} // namespace pixelmill
