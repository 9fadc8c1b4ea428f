#pragma once

#include <cmath>
#include <cstdint>

namespace pixelmill {

/// The number that the low 16 bits stand for in IEEE 754's binary16.
inline float from_half(std::uint32_t bits) {
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const auto fraction = static_cast<float>(bits & 1023);
    const float size = exponent == 31  ? (fraction == 0 ? HUGE_VALF : std::nanf(""))
                       : exponent == 0 ? std::ldexp(fraction, -24)
                                       : std::ldexp(fraction + 1024, exponent - 25);
    return bits & 0x8000 ? -size : size;
}

} // namespace pixelmill
