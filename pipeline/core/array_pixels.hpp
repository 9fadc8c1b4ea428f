// The pixel formats that are one array of numbers, as programs for images and neural networks want them.
#pragma once

#include "core/video_format.hpp"

#include <string_view>

namespace pixelmill {

/// A PixelFormat of this depth holds floats from 0 to 1. Such frames are full-range RGB or grey. They can be
/// a plan's input or output, and no other part of the pipeline takes them.
inline constexpr int float_depth = 32;

enum class ChannelOrder { rgb, bgr, planar };

/// `channels` is 1, 3 or 4, and `depth` is 8, 16 or float_depth. Throws UsageError.
PixelFormat array_pixels(int channels, int depth, ChannelOrder order);

/// For rgb, bgr, rgba, grey, rgb16 and rgb_planar_f32. Throws UsageError.
PixelFormat array_pixels(std::string_view name);

/// The picture `offered` in such pixels. HDR stays HDR only in 16 bits.
VideoFormat as_array(const VideoFormat& offered, const PixelFormat& pixels);

} // namespace pixelmill
