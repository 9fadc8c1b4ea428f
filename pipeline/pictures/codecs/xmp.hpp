#pragma once

#include "core/pixel_format.hpp"

#include <string>

namespace pixelmill {

/// A new XMP packet for an upright picture of this size, without the properties that hold pictures or point
/// to them. If `masked`, it has only short properties of well-known schemas. Empty if `packet` is no XMP.
std::string xmp_to_write(std::string_view packet, Size size, bool masked);

} // namespace pixelmill
