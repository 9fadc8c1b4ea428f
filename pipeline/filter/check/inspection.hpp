#pragma once

#include "filter/plan/planner.hpp"

namespace pixelmill {

/// What is wrong with a filter. Each message gives the cause and how to fix it.
struct Findings {
    std::vector<std::string> faults; ///< It must not run.
    std::string unwritten;           ///< It may run, but leaves pixels black.
    std::vector<std::string> warnings;
    AlphaEffect alpha = AlphaEffect::none;
    bool depends_on_size = false; ///< The findings may be different for pictures of another size.

    /// `unwritten` and the warnings.
    [[nodiscard]] std::vector<std::string> remarks() const;
};

struct InspectionRequest {
    std::vector<Size> sizes; ///< Of the frames.
    bool runs = true;        ///< If false, the filter is only planned and built.
};

/// Opaque RGBA8 noise over a gradient. Equal arguments give equal frames.
Frame trial_frame(Size size, std::int64_t index);

/// Runs a filter on test frames whose buffers lie between guard areas. A faulty kernel may crash or hang the
/// process, and nothing else may use the device meanwhile. Calls `on_built` once its programs are built,
/// before any kernel runs.
Findings inspect(const Engine& engine, const Filter& filter, const InspectionRequest& request,
                 const std::function<void()>& on_built);

/// Compiles a filter's code and runs none of it, so the filter needs no values. Throws UsageError.
void require_compiles(const Engine& engine, const Filter& filter);

/// False only if no value can make the filter hang or leave its buffers: it is a function of one pixel, with
/// no loop, array or pointer argument.
bool values_can_harm(const FilterFile& file);

} // namespace pixelmill
