#pragma once

#include <string>

namespace pixelmill::glsl {

/// Thrown for a shader that is wrong, or uses something that is not supported.
struct Refusal {
    std::string reason;
    int line = 0; ///< 0 for that of the operation which is being translated.
};

} // namespace pixelmill::glsl
