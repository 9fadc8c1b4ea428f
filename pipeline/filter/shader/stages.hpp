#pragma once

#include "filter/builtin/filter_setup.hpp"
#include "filter/shader/shader_graph.hpp"

namespace pixelmill {

struct StagedShaders {
    ShaderGraph graph;
    Size made; ///< The size of MAIN after its hooks, from which the scaler starts.
};

/// Takes a picture through mpv's stages, to the size `output`. Throws UsageError.
StagedShaders run_stages(const std::vector<Filter>& row, const FilterContext& context, Size output);

} // namespace pixelmill
