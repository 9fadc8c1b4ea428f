// A filter in the short form may be written for one pixel, with `if` and loops that depend on it. A GPU runs
// that as it is. For a CPU, the vectoriser gets the code that a GPU sees, inside a kernel.
#pragma once

#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

struct VectorisedFilter {
    std::optional<LaneFunction> function; ///< Nothing if the pass must take one pixel at a time.
    std::string obstacle;                 ///< Why there is none.
};

/// `texels` are those of the pictures that this call of the function gets.
VectorisedFilter vectorise_filter(const FilterFile& file, const std::string& function,
                                  const std::set<Texel>& texels);

} // namespace pixelmill
