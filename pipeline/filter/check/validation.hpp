#pragma once

#include "core/frame.hpp"
#include "core/subtitles.hpp"
#include "filter/filter.hpp"

#include <array>

namespace pixelmill {

/// Throws UsageError for a mistake that would stop this chain whatever its input is: a polygon with two
/// corners, a damaged LUT or picture, or a crop that is wider than the scaled picture before it. Needs no
/// device.
void validate_chain(const Chain& chain, const PictureLoader& load_picture,
                    const SubtitleLoader& load_subtitles = {});

/// Does the same one filter at a time, for a caller that must know which of them is wrong.
class ChainValidator {
public:
    ChainValidator(PictureLoader load_picture, SubtitleLoader load_subtitles);

    /// Validates the chain's next filter. Throws UsageError.
    void add(const Filter& filter);

private:
    PictureLoader load_picture_;
    SubtitleLoader load_subtitles_;
    std::array<VideoFormat, 2> pictures_; ///< What the filters so far make of two different inputs.
};

} // namespace pixelmill
