// The steps of `comparison_filter`.
#pragma once

#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

/// The filters that give a picture the height, the pixel shape and the colours of `other`.
Chain conversion_to_stand_beside(const VideoFormat& picture, const VideoFormat& other);

/// Makes the current picture of two intermediates, and returns its size. Throws UsageError.
Size add_side_by_side(PlanBuilder& builder, const Filter& comparison, int left, int right);

} // namespace pixelmill
