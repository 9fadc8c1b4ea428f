#pragma once

namespace pixelmill {

/// What a picture on the device holds for each pixel.
enum class Texel { rgba8, rgba16, rgba_float, grey_float };

} // namespace pixelmill
