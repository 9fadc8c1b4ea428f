#pragma once

#include "core/frame.hpp"
#include "core/subtitles.hpp"
#include "filter/filter.hpp"

namespace pixelmill {

/// Throws UsageError for a mistake that would stop this chain whatever its input is: a polygon with two
/// corners, a damaged LUT or picture, or a crop that is wider than the scaled picture before it. Needs no
/// device.
void validate_chain(const Chain& chain, const PictureLoader& load_picture,
                    const SubtitleLoader& load_subtitles = {});

} // namespace pixelmill
