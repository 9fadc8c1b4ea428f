#include "filter/builtin/label.hpp"

#include "filter/builtin/filter_setup.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

namespace pixelmill {
namespace {

/// Red in the low byte, then green, blue and opacity. The colours are multiplied by the opacity.
using LabelPixel = std::uint32_t;

/// Multiplies all four bytes by `factor` / 255, two at a time, and rounds them.
LabelPixel faded(LabelPixel pixel, unsigned factor) {
    constexpr std::uint32_t even_bytes = 0x00FF00FF;
    const auto scale = [factor](std::uint32_t pair) {
        pair = (pair & even_bytes) * factor + 0x00800080;
        return (pair + (pair >> 8 & even_bytes)) >> 8 & even_bytes;
    };
    return scale(pixel) | scale(pixel >> 8) << 8;
}

LabelPixel pixel_of(const LabelShape::Colour& colour) {
    const auto [red, green, blue, opacity] = colour;
    return faded(red | green << 8 | blue << 16 | 0xFFU << 24, opacity);
}

/// The pixels of a label. Each row is stored only as wide as the shapes in it, so the empty rows between
/// subtitles at the top and at the bottom of a frame cost nothing.
class LabelRows {
public:
    LabelRows(std::span<const LabelShape> shapes, const LabelShape& box) {
        const auto each_shape = [&](const auto& visit) {
            if (box.size.area() > 0)
                visit(box);
            std::ranges::for_each(shapes, visit);
        };
        int bottom = 0;
        each_shape([&](const LabelShape& shape) {
            top_ = std::min(top_, shape.top);
            bottom = std::max(bottom, shape.top + shape.size.height);
        });
        top_ = std::min(top_, bottom);
        rows_.resize(bottom - top_);
        each_shape([&](const LabelShape& shape) {
            for (Row& row : std::span(rows_).subspan(shape.top - top_, shape.size.height)) {
                row.left = std::min(row.left, shape.left / 16 * 16);
                row.right = std::max(row.right, padded_to_lanes(shape.left + shape.size.width));
            }
        });

        int words = 2 + 3 * static_cast<int>(rows_.size());
        for (Row& row : rows_) {
            row.left = std::min(row.left, row.right);
            row.start = words - row.left;
            words += row.right - row.left;
        }
        bytes_.resize(words * sizeof(LabelPixel));
        auto* header = reinterpret_cast<std::int32_t*>(bytes_.data());
        header = std::ranges::copy(std::array{top_, bottom}, header).out;
        for (const Row& row : rows_)
            header = std::ranges::copy(std::array{row.left, row.right, row.start}, header).out;
    }

    /// The pixels of a shape's row `y`.
    std::span<LabelPixel> under(const LabelShape& shape, int y) {
        const int first = rows_[shape.top + y - top_].start + shape.left;
        return {reinterpret_cast<LabelPixel*>(bytes_.data()) + first,
                static_cast<std::size_t>(shape.size.width)};
    }

    Bytes bytes() && { return std::move(bytes_); }

private:
    struct Row {
        int left = INT_MAX;
        int right = 0;
        int start = 0;
    };

    int top_ = INT_MAX;
    std::vector<Row> rows_;
    Bytes bytes_;
};

} // namespace

LabelShape::Colour label_colour(const Numbers& fractions) {
    LabelShape::Colour colour{};
    std::ranges::transform(fractions, colour.begin(),
                           [](double level) { return static_cast<std::uint8_t>(std::lround(level * 255)); });
    return colour;
}

Bytes make_label(std::span<const LabelShape> shapes, const LabelShape& box) {
    LabelRows rows(shapes, box);
    const LabelPixel background = pixel_of(box.colour);
    for (int y = 0; box.size.width > 0 && y < box.size.height; ++y)
        std::ranges::fill(rows.under(box, y), background);

    for (const LabelShape& shape : shapes) {
        const auto over = [colour = pixel_of(shape.colour)](LabelPixel bottom, unsigned cover) {
            const LabelPixel top = faded(colour, cover);
            return top + faded(bottom, 255 - (top >> 24));
        };
        // Computed in advance, since most of a shape's pixels have no other shape behind them.
        std::array<LabelPixel, 256> over_background{};
        for (unsigned cover = 0; cover < over_background.size(); ++cover)
            over_background[cover] = over(background, cover);

        for (int y = 0; y < shape.size.height; ++y)
            for (const std::uint8_t* cover = shape.cover + static_cast<std::ptrdiff_t>(y) * shape.stride;
                 LabelPixel & pixel : rows.under(shape, y)) {
                pixel = pixel == background ? over_background[*cover] : over(pixel, *cover);
                ++cover;
            }
    }
    return std::move(rows).bytes();
}

} // namespace pixelmill
