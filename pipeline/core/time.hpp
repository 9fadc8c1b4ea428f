#pragma once

#include <chrono>

namespace pixelmill {

/// Media time. Nanoseconds are finer than any time base, so converting a timestamp there and back is exact.
using Time = std::chrono::nanoseconds;

/// The largest timestamp that is accepted, since Time overflows at 292 years.
inline constexpr Time two_centuries = std::chrono::years(200);

struct Rational {
    int num = 0;
    int den = 1;

    [[nodiscard]] double value() const { return static_cast<double>(num) / den; }
    bool operator==(const Rational&) const = default;
};

inline double to_seconds(Time time) {
    return std::chrono::duration<double>(time).count();
}

inline Time from_seconds(double seconds) {
    return std::chrono::round<Time>(std::chrono::duration<double>(seconds));
}

} // namespace pixelmill
