#pragma once

#include "media/libav.hpp"

#include <optional>
#include <stop_token>

namespace pixelmill {

/// Ends libav's blocking calls. It belongs to the thread that makes them, and outlives their contexts.
struct Interrupt {
    std::stop_token stop;
    std::optional<std::chrono::steady_clock::time_point> deadline;

    /// Sets the deadline from now, or lifts it.
    void allow(std::optional<Time> limit) {
        deadline = limit ? std::optional(std::chrono::steady_clock::now() + *limit) : std::nullopt;
    }

    [[nodiscard]] bool timed_out() const { return deadline && std::chrono::steady_clock::now() >= *deadline; }
    [[nodiscard]] bool due() const { return stop.stop_requested() || timed_out(); }

    [[nodiscard]] AVIOInterruptCB callback() {
        return {[](void* self) -> int { return static_cast<const Interrupt*>(self)->due(); }, this};
    }
};

} // namespace pixelmill
