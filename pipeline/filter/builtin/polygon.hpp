#pragma once

#include "core/pixel_format.hpp"

#include <functional>
#include <vector>

namespace pixelmill {

/// In pixels: pixel 0 reaches from 0 to 1.
struct Corner {
    double x = 0;
    double y = 0;
};

using Polygon = std::vector<Corner>;

/// Calls `cover` with a row and the columns from `first` to before `end`, until it has named every pixel of
/// `size` that the polygon reaches into, however little. Runs may overlap. Where the outline crosses itself,
/// all that it encloses counts.
void scan_polygon(const Polygon& polygon, Size size,
                  const std::function<void(int row, int first, int end)>& cover);

} // namespace pixelmill
