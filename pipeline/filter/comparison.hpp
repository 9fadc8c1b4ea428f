#pragma once

#include "filter/filter.hpp"

namespace pixelmill {

/// A filter that puts the chain's input on the left of the picture. If the chain has masks, that is the
/// picture after the last of them.
Filter comparison_filter();

bool is_comparison(const Filter& filter);

} // namespace pixelmill
