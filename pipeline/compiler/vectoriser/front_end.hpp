#pragma once

#include "compiler/vectoriser/syntax.hpp"

namespace pixelmill::vectoriser {

/// Parses OpenCL C 1.2 with Clang. Throws Obstacle if the source has an error.
SyntaxTree parse(const std::string& source);

} // namespace pixelmill::vectoriser
