#pragma once

#include "filter/filter.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/plan/plan.hpp"

namespace pixelmill {

/// Sets the global and local range of a user's kernel.
/// Throws UsageError for a work-group that the device cannot run.
void set_kernel_range(Pass& pass, const DeviceInfo& device, const Filter& filter,
                      const LaunchSettings& launch, const Sizes& sizes);

} // namespace pixelmill
