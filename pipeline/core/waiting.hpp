#pragma once

#include "core/time.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <utility>

namespace pixelmill {

using Clock = std::chrono::steady_clock;

/// Returns false, at once, when `stop` is requested.
inline bool sleep_until(Clock::time_point time, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_until(lock, stop, time, [] { return false; });
    return !stop.stop_requested();
}

inline bool sleep_for(Time time, const std::stop_token& stop) {
    return sleep_until(Clock::now() + time, stop);
}

/// The pauses between attempts at something that keeps failing.
class Backoff {
public:
    /// How long to wait after an attempt that ran for `worked`. The pause doubles each time, and starts again
    /// from the shortest after an attempt that ran for over two seconds.
    Time after(Time worked) {
        pause_ = worked > std::chrono::seconds(2) ? shortest : std::clamp(pause_ * 2, shortest, longest);
        return pause_;
    }

private:
    static constexpr Time shortest = std::chrono::milliseconds(250);
    static constexpr Time longest = std::chrono::seconds(5);
    Time pause_{};
};

} // namespace pixelmill
