#pragma once

#include "core/frame.hpp"
#include "filter/filter.hpp"

#include <optional>

namespace pixelmill {

/// Where a chain puts its input, for mapping a place in the result back.
struct Placement {
    Size input; ///< Once it is upright.
    /// The whole input, in fractions of the result. It reaches over the edges after a crop, and a side is
    /// negative after a flip.
    Box box{0, 0, 1, 1};
};

/// Nothing unless the picture's geometry is changed by `scale`, `pad`, `crop` and `flip` alone, and alike in
/// every frame. Needs no device.
std::optional<Placement> placement_of(const Chain& chain, const VideoFormat& input);

} // namespace pixelmill
