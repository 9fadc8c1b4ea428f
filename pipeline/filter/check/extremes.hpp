#pragma once

#include "filter/check/inspection.hpp"

namespace pixelmill {

/// The filter as it acts with each of its lowest and highest values, whatever its span. Without keyframes,
/// that is one filter.
std::vector<Filter> at_extremes(const Filter& filter);

/// Calls `inspect` for each of those, up to the first with a fault.
Findings inspect_at_extremes(const Engine& engine, const Filter& filter, const InspectionRequest& request,
                             const std::function<void()>& on_built);

} // namespace pixelmill
