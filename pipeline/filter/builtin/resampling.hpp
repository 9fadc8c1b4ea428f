#pragma once

#include "filter/builtin/filter_setup.hpp"

namespace pixelmill {

/// A resampling filter along one direction. Distances are in pixels of the source.
struct Resampling {
    int length = 0;          ///< Of the result.
    double first_centre = 0; ///< Where its first pixel lies.
    double step = 1;
    double reach = 0;                              ///< Pixels further away have no weight.
    std::function<double(double distance)> weight; ///< In any unit.

    /// The arguments that kernels/filters/resampling.h describes.
    [[nodiscard]] FilterSetup::Values tables() const;
};

} // namespace pixelmill
