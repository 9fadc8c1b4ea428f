#pragma once

#include "core/pixel_format.hpp"
#include "filter/filter.hpp"

#include <functional>
#include <vector>

namespace pixelmill {

/// In pixels: pixel 0 reaches from 0 to 1.
struct Corner {
    double x = 0;
    double y = 0;
};

using Polygon = std::vector<Corner>;

/// The polygons that a parameter gives as fractions of `size`; none for an empty value. Throws UsageError.
std::vector<Polygon> read_polygons(const Filter& filter, const std::string& key, Size size);

/// Calls `cover` for runs of pixels, from `first` up to but not including `end`. Together they are all pixels
/// within `size` that the polygon overlaps, however little. Runs may overlap each other. Where the outline
/// crosses itself, all that it encloses counts.
void scan_polygon(const Polygon& polygon, Size size,
                  const std::function<void(int row, int first, int end)>& cover);

} // namespace pixelmill
