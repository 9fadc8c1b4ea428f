#pragma once

#include "filter/planner.hpp"

namespace pixelmill {

/// What is wrong with a filter. Each sentence names a cause and a cure.
struct Findings {
    std::vector<std::string> faults; ///< It must not run.
    std::string unwritten;           ///< It may run, but leaves pixels black.
    std::vector<std::string> warnings;
};

/// Opaque RGBA8 noise over a gradient. Equal arguments give equal frames.
Frame trial_frame(Size size, std::int64_t index);

/// Runs a filter on small frames between guard areas. A wrong kernel may crash or hang the process, and the
/// device serves nothing else meanwhile. Calls `on_built` once its programs are built, before any kernel
/// runs.
Findings inspect(const Engine& engine, const Filter& filter, const std::function<void()>& on_built);

} // namespace pixelmill
