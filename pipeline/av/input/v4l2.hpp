// What libav's V4L2 demuxer leaves to its caller.
#pragma once

#include "av/libav.hpp"

namespace pixelmill {

/// Sets the matrix and range that the driver of `device` states. V4L2's default is BT.601 at any size, unlike
/// that of files. Tags in a compressed picture still take precedence when it is decoded.
void read_v4l2_colour(const std::string& device, AVCodecParameters& codec);

} // namespace pixelmill
