// A mosaic is one frame on the device that lasts from step to step. Each input is planned as if its cell were
// an output, and its last pass writes straight into that cell. So a side input costs nothing while it has no
// new frame.
#pragma once

#include "filter/builtin/filter_setup.hpp"
#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

/// The filters that fit a picture into a cell of the mosaic.
Chain conversion_for_cell(const VideoFormat& picture, const CropView& cell, const FilterSetup& mosaic);

/// Adds the passes of a filter whose setup has `cells`. The current picture must be the first cell's, of size
/// `input`, after `conversion_for_cell`.
void add_mosaic(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, Size input);

} // namespace pixelmill
