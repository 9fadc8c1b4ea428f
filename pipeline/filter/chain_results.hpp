// What can be told of a chain's results and its effect on the picture without a device or an input.
#pragma once

#include "core/results.hpp"
#include "filter/filter.hpp"

namespace pixelmill {

/// The results that each frame gets, in their order. A second one of the same name is NAME_2. Where an
/// array's length depends on the picture's size, the count is that for the largest picture. Throws
/// UsageError.
std::vector<ResultInfo> results_of(const Chain& chain);

/// False only if the picture leaves as it came: the filter measures and nothing else, or is `copy`.
bool changes_pixels(const Filter& filter);
bool changes_pixels(const Chain& chain);

} // namespace pixelmill
