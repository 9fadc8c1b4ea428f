#pragma once

#include "core/time.hpp"

#include <functional>
#include <optional>
#include <string>
#include <thread>

namespace pixelmill {

struct ProgressReading {
    std::int64_t frames = 0;
    Time position{};             ///< How much video is done.
    std::optional<double> share; ///< From 0 to 1, where the end is known.
};

/// While it lives, shows a bar on a terminal, or logs a line now and then.
class ProgressDisplay {
public:
    /// `look` is called by another thread.
    explicit ProgressDisplay(std::function<ProgressReading()> look);

private:
    std::jthread thread_;
};

} // namespace pixelmill
