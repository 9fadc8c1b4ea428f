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
