#pragma once

#include "filter/builtin/filter_setup.hpp"
#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

/// The words in the lines that a slow first build logs.
inline constexpr std::string_view compiling_progress = "compiling pass ";

/// Adds the passes of a row of shaders. Their pictures are ordinary intermediates, and the last pass is left
/// open. Throws UsageError.
void add_shader_filter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, bool vectorise);

} // namespace pixelmill
