#include "filter/chroma_grid.hpp"

#include <array>
#include <utility>

namespace pixelmill {

ChromaGrid::ChromaGrid(const VideoFormat& format)
    : by_field(format.field_order != FieldOrder::progressive && format.pixels.chroma_shift_y &&
               format.size.height % 4 == 0) {
    // In the order of ChromaSiting.
    constexpr std::array<std::pair<double, double>, 6> sites{
        {{0, 0.5}, {0.5, 0.5}, {0, 0}, {0.5, 0}, {0, 1}, {0.5, 1}}};
    const auto [across, down] = sites.at(static_cast<int>(format.chroma_siting));
    if (format.pixels.chroma_shift_x)
        x = {1, across};
    if (format.pixels.chroma_shift_y)
        y = {1, by_field ? 0.5 : down};
}

} // namespace pixelmill
