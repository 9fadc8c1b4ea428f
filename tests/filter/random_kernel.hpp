#pragma once

#include <string>

namespace pixelmill::test {

/// The source of a kernel with random expressions, control flow, helper functions and kinds of picture. It
/// does nothing undefined, and all its float arithmetic is exact, so there is only one right result.
std::string random_kernel(unsigned seed);

} // namespace pixelmill::test
