#pragma once

#include "core/video_format.hpp"

namespace pixelmill {

/// Where chroma samples lie among the pixels, across or down.
struct ChromaAxis {
    int shift = 0; ///< 1 if two pixels share a sample.
    /// A sample's place in its block: 0 is on the first pixel, and 1 on the second. 0.5 without subsampling.
    double site = 0.5;

    /// How many samples so many pixels have.
    [[nodiscard]] int samples_for(int pixels) const { return (pixels + shift) >> shift; }
    // Each of these undoes the other. Pixels and samples lie at whole numbers.
    [[nodiscard]] double pixel_at(double sample) const { return shift ? 2 * sample + site : sample; }
    [[nodiscard]] double sample_at(double pixel) const { return shift ? (pixel - site) / 2 : pixel; }
    bool operator==(const ChromaAxis&) const = default;
};

struct ChromaGrid {
    explicit ChromaGrid(const VideoFormat& format);

    bool by_field; ///< Each chroma row belongs to two rows of one field.
    ChromaAxis x;
    ChromaAxis y;

    bool operator==(const ChromaGrid&) const = default;
};

} // namespace pixelmill
