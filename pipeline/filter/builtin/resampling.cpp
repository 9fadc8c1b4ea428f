#include "filter/builtin/resampling.hpp"

#include <cmath>

namespace pixelmill {

FilterSetup::Values Resampling::tables() const {
    const int taps = static_cast<int>(std::ceil(2 * reach));
    const std::size_t line = padded_to_lanes(length);
    Numbers first(line);
    Numbers weights(taps * line);
    for (std::size_t i = 0; i < line; ++i) {
        const double centre = first_centre + std::min<double>(i, length - 1) * step;
        first[i] = std::floor(centre - reach) + 1;
        double total = 0;
        for (int tap = 0; tap < taps; ++tap)
            if (const double distance = std::abs(first[i] + tap - centre); distance < reach)
                total += weights[tap * line + i] = weight(distance);
        for (int tap = 0; tap < taps; ++tap)
            weights[tap * line + i] /= total;
    }
    return {{"first", std::move(first)}, {"weights", std::move(weights)}, {"taps", numbers_of(taps)}};
}

} // namespace pixelmill
