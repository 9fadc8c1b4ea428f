// Every test includes Catch2 through this header, which hides the differences between its versions 2 and 3.
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>

namespace pixelmill::test {

using Catch::Approx;

inline auto Contains(const std::string& text) {
    return Catch::Matchers::ContainsSubstring(text);
}

} // namespace pixelmill::test
#else
#include <catch2/catch.hpp>

namespace pixelmill::test {

using Catch::Matchers::Contains;

} // namespace pixelmill::test
#endif

namespace pixelmill::test {

/// Call it, and return, where a test cannot run. Unless another fails, CTest then counts the test's whole
/// file as skipped, so give such a test a file of its own.
void skip(const std::string& reason);

} // namespace pixelmill::test
