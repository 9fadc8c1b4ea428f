// A label is what `text` and `subtitles` lay over a frame. kernels/filters/label.h describes its bytes.
#pragma once

#include "core/pixel_format.hpp"
#include "filter/parse/number_type.hpp"

#include <array>
#include <span>

namespace pixelmill {

/// A shape of one colour, within the frame.
struct LabelShape {
    using Colour = std::array<std::uint8_t, 4>; ///< Red, green, blue and opacity.

    int left = 0;
    int top = 0;
    Size size;
    Colour colour{};
    const std::uint8_t* cover = nullptr; ///< How much of each pixel it covers, from 0 to 255.
    int stride = 0;
};

/// The value of a colour parameter.
LabelShape::Colour label_colour(const Numbers& fractions);

/// Draws the shapes, each over those before it, on a `box` that is filled with its colour.
Bytes make_label(std::span<const LabelShape> shapes, const LabelShape& box = {});

} // namespace pixelmill
