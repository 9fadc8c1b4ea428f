// The host functions of `chromakey` and `grid`.
#include "core/error.hpp"
#include "filter/builtin/filter_setup.hpp"
#include "filter/side_input.hpp"

#include <cmath>

namespace pixelmill {
namespace {

constexpr int most_grid_inputs = 16;

/// The size that was asked for. A side that was not follows the other, so that cells have the input's shape.
Size grid_size(const Filter& filter, const VideoFormat& input, Size cells) {
    const double shape = input.shape() * cells.width / cells.height;
    const Size asked{int_value(filter, "width"), int_value(filter, "height")};
    if (asked != Size{})
        return {asked.width ? asked.width : even_side(asked.height * shape),
                asked.height ? asked.height : even_side(asked.width / shape)};
    const Size room = input.in_square_pixels().size;
    const double longer = std::max(cells.width, cells.height);
    return {even_side(room.width * cells.width / longer), even_side(room.height * cells.height / longer)};
}

} // namespace

void host::chromakey(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const bool over_picture = !side_inputs_of(filter, "background").empty();
    setup.passes = {setup.passes.at(over_picture ? 1 : 0)};
    setup.stays_opaque = over_picture;
    setup.prepare_picture = [input = context.input](const VideoFormat& /*picture*/, bool /*still*/) {
        const Size square = input.in_square_pixels().size;
        Chain chain{
            Filter::parse(fmt::format("scale width={} height={} fit=crop", square.width, square.height))};
        if (square != input.size)
            chain.push_back(scale_filter(input.size));
        return chain;
    };
}

void host::grid(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const int count = 1 + static_cast<int>(side_inputs_of(filter, "with").size());
    if (count == 1 || count > most_grid_inputs)
        throw UsageError("it takes from 1 to {} pictures in with=, not {}", most_grid_inputs - 1, count - 1);
    const int asked = int_value(filter, "columns");
    const int columns = asked > 0 ? asked : static_cast<int>(std::ceil(std::sqrt(count)));
    const int rows = (count + columns - 1) / columns;
    const Size size = grid_size(filter, context.input, {columns, rows});

    // Cells start and end at even places, so that no two share a chroma sample.
    const Size cell{size.width / columns / 2 * 2, size.height / rows / 2 * 2};
    if (cell.area() == 0)
        throw SizeError(
            cell.width == 0 ? SizeError::Side::width : SizeError::Side::height,
            fmt::format("{}x{} cells do not fit into {}x{} pixels", columns, rows, size.width, size.height));
    const int left = (size.width - columns * cell.width) / 4 * 2;
    const int top = (size.height - rows * cell.height) / 4 * 2;
    for (int i = 0; i < count; ++i)
        setup.cells.push_back({left + i % columns * cell.width, top + i / columns * cell.height, cell});

    setup.passes.at(0).size = size;
    setup.suits_planes = true;
    VideoFormat& result = setup.result;
    result.sample_aspect = {1, 1};
    result.field_order = FieldOrder::progressive;
    if (result.pixels.subsampled()) // The other pictures' chroma is resampled.
        result.colour_spread = {std::max(result.colour_spread.width, 2),
                                std::max(result.colour_spread.height, 2)};
}

} // namespace pixelmill
