#pragma once

#include "core/time.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace pixelmill {

class FrameFuture;
struct Plan;

/// Time on the device, from OpenCL's events, summed over frames. On a crowded device it is estimated from a
/// sample of them.
struct DeviceTimings {
    struct Pass {
        std::string name; ///< The steps that were fused into it, such as "to RGBA + adjust + to output".
        Time time{};
        std::int64_t frames = 0;
    };

    Time upload{};
    Time kernels{};
    Time download{};
    Time busy{};              ///< While at least one of the three ran. Their sum exceeds it by their overlap.
    std::vector<Pass> passes; ///< Of the latest plan.
};

/// Adds up the device's time for finished frames.
class DeviceClock {
public:
    void add(const FrameFuture& finished);
    [[nodiscard]] const DeviceTimings& timings() const { return timings_; }

private:
    void add_step(const FrameFuture& finished);
    void add_busy_interval(Time start, Time end);

    DeviceTimings timings_;
    std::weak_ptr<const Plan> plan_;
    std::map<Time, Time> busy_intervals_; ///< The end of each of the latest, by its start. None overlap.
};

} // namespace pixelmill
