#pragma once

#include "filter/plan/colour_planes.hpp"

namespace pixelmill {

/// Which arguments of a kernel are colour planes. A side that is not planar has none.
struct PlanarRoles {
    PlaneNames input;
    PlaneNames output; ///< The same as `input` if the kernel works in place.
};

/// Takes the planes out of the pictures that a kernel may only read, and those that it may write. If none is
/// read-only, it first moves the inputs from `written` to `read`. Throws UsageError.
PlanarRoles take_planes(std::vector<const Argument*>& read, std::vector<const Argument*>& written,
                        Channels channels, bool measures);

} // namespace pixelmill
