#pragma once

#include "filter/engine.hpp"
#include "filter/filter.hpp"

namespace pixelmill {

/// Tries each user's kernel of the chain in a child process, unless its verdict is cached, and logs warnings.
/// Throws UsageError, with the cause and the cure, for a kernel that must not run.
void require_sound(const Engine& engine, const Chain& chain);

} // namespace pixelmill
