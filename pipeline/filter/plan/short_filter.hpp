#pragma once

#include "filter/plan/arguments.hpp"

namespace pixelmill {

/// Adds a filter in the short form, fused with its neighbours wherever it takes single pixels.
void add_short_filter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, Size input,
                      bool vectorise);

/// Whether a pass takes a `Picture` or a `Luma` first, and so may read any of its pixels.
bool takes_picture(const Filter& filter, const FilterSetup::Pass& pass);

} // namespace pixelmill
