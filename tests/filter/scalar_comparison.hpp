// Holds vectorised kernels against the same kernels run one work item at a time.
#pragma once

#include "tests/filter/harness.hpp"

namespace pixelmill::test {

/// Whether the default device is one that kernels are vectorised for. If not, the test is skipped.
bool can_vectorise();

/// What `check` would say of the file's first kernel, such as "vectorised".
std::string vectorisation_of(const std::string& filter);

/// Fails unless the filter is vectorised, and its pixels are those of the scalar path to within `levels` of
/// 255, on noise of 1x1, 17x3 and 321x241.
void check_like_scalar(const std::string& filter, double levels, int depth = 8);

} // namespace pixelmill::test
