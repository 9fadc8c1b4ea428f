#pragma once

#include "compiler/glsl/code.hpp"
#include "compiler/glsl_translation.hpp"

namespace pixelmill::glsl {

/// For each texture of the pass, a bit for each component that its result depends on.
std::vector<unsigned> components_read(const Code& code, const GlslPass& pass);

/// Writes the OpenCL C of a pass. `components` is as in GlslTranslation.
TranslatedPass write_kernels(const Code& code, const GlslPass& pass, const std::vector<int>& components);

} // namespace pixelmill::glsl
