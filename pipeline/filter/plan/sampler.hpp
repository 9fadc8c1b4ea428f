#pragma once

#include "filter/plan/plan.hpp"

namespace pixelmill {

/// The sampler that `words` describe, such as "linear,repeat,normalised", for images of `storage`.
/// Without words it is nearest, clamped to the edge, and not normalised. Throws UsageError.
Binding bind_sampler(const Device& device, Storage storage, std::string_view words);

} // namespace pixelmill
