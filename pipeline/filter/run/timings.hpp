#pragma once

#include "core/time.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace pixelmill {

/// Time on the device, from OpenCL's events, summed over frames.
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

} // namespace pixelmill
