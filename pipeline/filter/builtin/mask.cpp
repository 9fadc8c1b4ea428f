#include "filter/builtin/filter_setup.hpp"
#include "filter/builtin/polygon.hpp"
#include "filter/parse/filter_file.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

/// The smallest rectangle around some pixels.
struct MaskBounds {
    int left = max_frame_side, top = max_frame_side, right = 0, bottom = 0;

    void add(int row, int first, int end) {
        *this = {std::min(left, first), std::min(top, row), std::max(right, end), std::max(bottom, row + 1)};
    }
};

struct MaskCover {
    Bytes bits; ///< As mask.cl describes them.
    MaskBounds bounds;
    int longest_side = 0; ///< Of any one polygon.
};

/// Pixels that share a chroma sample are covered together, or the others would show the hidden ones' colour.
/// So are those that this colour has spread to.
MaskCover cover_polygons(const std::vector<Polygon>& polygons, const VideoFormat& format) {
    const auto [width, height] = format.size;
    const int columns = 1 << format.pixels.chroma_shift_x;
    const int rows = !format.pixels.chroma_shift_y                   ? 1
                     : format.field_order == FieldOrder::progressive ? 2
                                                                     : 4;
    const Size spread = format.colour_spread;
    const std::size_t stride = (width + 31) / 32 * sizeof(std::uint32_t);

    MaskCover cover{Bytes(stride * height)};
    for (const Polygon& polygon : polygons) {
        MaskBounds own;
        scan_polygon(polygon, format.size, [&](int row, int first, int end) {
            first = std::max(first - spread.width, 0) / columns * columns;
            end = std::min(end + spread.width, format.size.width);
            end += end % columns;
            const int top = std::max(row - spread.height, 0) / rows * rows;
            const int bottom = std::min(((row + spread.height) / rows + 1) * rows, format.size.height);
            for (int y = top; y < bottom; ++y) {
                for (int x = first; x < end; ++x)
                    cover.bits[y * stride + x / 8] |= 1 << x % 8;
                own.add(y, first, end);
                cover.bounds.add(y, first, end);
            }
        });
        cover.longest_side = std::max({cover.longest_side, own.right - own.left, own.bottom - own.top});
    }
    return cover;
}

} // namespace

void host::mask(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const Size size = context.input.size;
    MaskCover cover = cover_polygons(read_polygons(filter, "polygon", size), context.input);
    setup.values["covered"] = std::move(cover.bits);
    setup.passes = {{"solid", size}};
    if (filter.value("style") == "solid" || cover.longest_side == 0)
        return;

    constexpr int smallest_cell = 16;
    const auto parts = [](int length, int part) { return (length + part - 1) / part; };
    const int cell = std::max(parts(cover.longest_side, int_value(filter, "cells")), smallest_cell);
    const auto [left, top, right, bottom] = cover.bounds;
    const Size cells{parts(right - left, cell), parts(bottom - top, cell)};
    setup.passes = {
        {"strips", {std::min(cells.width * cell, size.width - left), cells.height}, Texel::rgba16},
        {"averages", cells},
        {"obscure", size}};
    setup.passes[0].subsampling = setup.passes[1].subsampling = {1, 1};
    setup.values["corner"] = numbers_of(left, top);
    setup.set("cell", cell);
    setup.set("blurred", filter.value("style") == "blur");
}

} // namespace pixelmill
