#pragma once

#include "core/video_format.hpp"
#include "filter/parse/number_type.hpp"

namespace pixelmill {

// These functions return the sixteen numbers of `pm_Planes::matrix` in kernels/prelude/frames.cl.

/// From a frame's samples to RGBA between 0 and 1.
Numbers samples_to_rgba(const VideoFormat& format);
Numbers rgba_to_samples(const VideoFormat& format);

/// From a YUV frame's samples to Y between 0 and 1, and Cb and Cr between -0.5 and 0.5.
Numbers samples_to_ycbcr(const VideoFormat& format);
Numbers ycbcr_to_samples(const VideoFormat& format);
Numbers ycbcr_to_rgb(Matrix matrix);
Numbers rgb_to_ycbcr(Matrix matrix);

/// Only the first row of such a matrix.
Numbers ycbcr_to_bt709_luma(Matrix matrix);

} // namespace pixelmill
