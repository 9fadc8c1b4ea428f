#pragma once

#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

/// Adds a pass that exchanges the rows and columns of each plane of `source`, and returns the intermediate
/// with the result. A CPU does that many times faster than it reads a plane down its columns.
/// Chroma must be subsampled alike in both directions. No pass may be open.
int add_transposition(PlanBuilder& builder, int source);

} // namespace pixelmill
