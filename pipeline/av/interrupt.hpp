#pragma once

#include "av/libav.hpp"
#include "core/waiting.hpp"

#include <optional>
#include <stop_token>

namespace pixelmill {

/// Ends libav's blocking calls. It belongs to the thread that makes them, and outlives their contexts.
class Interrupt {
public:
    /// Sets the first deadline, as `allow` does.
    explicit Interrupt(std::stop_token token = {}, std::optional<Time> limit = {}, Time longest = {})
        : stop(std::move(token)) {
        allow(limit, longest);
    }

    /// Sets the deadline `limit` from now, or lifts it. `extend` can move it to at most `longest` from now.
    void allow(std::optional<Time> limit, Time longest = {}) {
        limit_ = limit;
        if (!limit)
            return;
        deadline_ = Clock::now() + *limit;
        last_deadline_ = deadline_ + std::max(Time{}, longest - *limit);
    }

    /// Moves the deadline to `limit` from now, but not past `longest`.
    void extend() {
        if (limit_ && !timed_out())
            deadline_ = std::min(Clock::now() + *limit_, last_deadline_);
    }

    [[nodiscard]] bool timed_out() const { return limit_ && Clock::now() >= deadline_; }
    [[nodiscard]] bool due() const { return stop.stop_requested() || timed_out(); }
    /// Whether `time` lies in the second half of the limit. Something that happened then counts as still
    /// going on at the deadline.
    [[nodiscard]] bool near_deadline(Clock::time_point time) const {
        return limit_ && time > deadline_ - *limit_ / 2;
    }

    [[nodiscard]] AVIOInterruptCB callback() {
        return {[](void* self) -> int { return static_cast<const Interrupt*>(self)->due(); }, this};
    }

    std::stop_token stop;

private:
    std::optional<Time> limit_;
    Clock::time_point deadline_;
    Clock::time_point last_deadline_;
};

} // namespace pixelmill
