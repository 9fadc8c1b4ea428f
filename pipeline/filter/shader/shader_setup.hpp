// Makes shaders ordinary filters.
#pragma once

#include "filter/builtin/filter_setup.hpp"

namespace pixelmill {

/// Fills in the shader and the parameters of a file from its source. Throws UsageError.
void read_shader(FilterFile& file);

/// The chain with each row of mpv shaders as one filter, since their passes run in the order of the stages.
Chain with_shaders_joined(const Chain& chain);

/// The setup has a pass for each of the users' passes that runs, and one for the result. Throws UsageError.
void set_up_shaders(const Filter& filter, const FilterContext& context, FilterSetup& setup);

} // namespace pixelmill
