// Translates between libav's pixel formats and core's.
#pragma once

#include "av/libav.hpp"
#include "core/pixel_format.hpp"

#include <optional>

namespace pixelmill {

/// Nothing for the formats that PixelFormat cannot describe: palettes, floats, big-endian words and so on.
std::optional<PixelFormat> layout_of(AVPixelFormat format);

/// AV_PIX_FMT_NONE if libav has no such format.
AVPixelFormat libav_format(const PixelFormat& layout);

/// `format` itself if it has a layout, or else a format with a layout that holds all its information.
AVPixelFormat nearest_with_layout(AVPixelFormat format);

/// Whether the format itself implies full range.
bool is_jpeg_format(AVPixelFormat format);
/// The same layout under its name that implies no range.
AVPixelFormat without_implied_range(AVPixelFormat format);

} // namespace pixelmill
