// Every test includes Catch2 through this header.
#pragma once

#include <catch2/catch.hpp>

namespace pixelmill::test {

using Catch::Matchers::Contains;

} // namespace pixelmill::test
