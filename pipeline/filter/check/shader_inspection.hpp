#pragma once

#include "filter/check/inspection.hpp"

namespace pixelmill {

/// `inspect` for a shader. Its kernels cannot reach beyond their memory, so this only builds them, and runs
/// them to see that they end. Throws Error.
void inspect_shader(const Engine& engine, const Filter& filter, const InspectionRequest& request,
                    const std::function<void()>& on_built);

} // namespace pixelmill
