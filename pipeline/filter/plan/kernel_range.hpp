#pragma once

#include "filter/filter.hpp"
#include "filter/plan/plan.hpp"

namespace pixelmill {

/// Sets the global and local range of a user's kernel that makes a picture of `size`.
/// Throws UsageError for a work-group that the device cannot run.
void set_kernel_range(Pass& pass, const DeviceInfo& device, const Filter& filter, Size size);

} // namespace pixelmill
