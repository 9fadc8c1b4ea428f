#pragma once

#include "compiler/glsl_translation.hpp"

namespace pixelmill::glsl {

/// A pass makes only those components of its picture that are read later.
GlslTranslation translate_passes(GlslRequest request);

} // namespace pixelmill::glsl
