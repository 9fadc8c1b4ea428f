// The filters that make a side input's frames fit for the filter that reads them.
#pragma once

#include "core/video_format.hpp"
#include "filter/filter.hpp"

namespace pixelmill {

/// One of bt709, bt2020 and p3. The primaries of SD differ too little from BT.709's to be told apart.
Primaries gamut_of(const Colour& colour);

/// Deinterlaces a picture, runs `sizing` on it, and gives it the transfer and the primaries of `wanted`. The
/// matrix and the range need no filter.
Chain side_conversion(const VideoFormat& picture, const Chain& sizing, const Colour& wanted);

} // namespace pixelmill
