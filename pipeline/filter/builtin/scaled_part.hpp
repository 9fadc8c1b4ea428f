#pragma once

#include "core/video_format.hpp"
#include "filter/filter.hpp"

namespace pixelmill {

/// The size of the middle of its input that a `scale` filter shows: all of it, unless it has fit=crop.
Size scaled_part(const Filter& scale, const VideoFormat& input);

} // namespace pixelmill
