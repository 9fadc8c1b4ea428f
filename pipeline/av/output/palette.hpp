#pragma once

#include "av/libav.hpp"

namespace pixelmill {

/// The frame in 256 colours of its own, dithered. It must be AV_PIX_FMT_RGB32.
OwnedFrame with_palette(const AVFrame& frame);

} // namespace pixelmill
