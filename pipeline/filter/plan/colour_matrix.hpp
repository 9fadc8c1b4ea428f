#pragma once

#include "core/video_format.hpp"
#include "filter/parse/number_type.hpp"

namespace pixelmill {

// Both functions return the sixteen numbers of `pm_Planes::matrix` in kernels/prelude/planes.cl.

/// From a frame's samples to RGBA between 0 and 1.
Numbers samples_to_rgba(const VideoFormat& format);
Numbers rgba_to_samples(const VideoFormat& format);

} // namespace pixelmill
