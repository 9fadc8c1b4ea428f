// Lays out the small copy that kernels/filters/detect.cl works on.
#include "filter/builtin/filter_setup.hpp"
#include "filter/builtin/polygon.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

/// The small copy, and its planes and cells as detect.cl pads them.
struct SmallCopy {
    int factor = 1;
    Size size;
    Size cells;
    Size tiles;
    int cell_pitch = 0;
    int pitch = 0;

    /// With at least a quarter of `most_pixels`, a walker of 0.3% of the picture still has 75 of them.
    explicit SmallCopy(Size picture) : size(picture) {
        constexpr std::size_t most_pixels = 100'000;
        for (; size.area() > most_pixels; factor *= 2)
            size = {(size.width + 1) / 2, (size.height + 1) / 2};
        cells = {(size.width + 3) / 4, (size.height + 3) / 4};
        tiles = {(size.width + 15) / 16, (size.height + 15) / 16};
        cell_pitch = padded_to_lanes(cells.width);
        pitch = 16 + 4 * cell_pitch;
    }

    [[nodiscard]] int place(int x, int y) const { return (y + 2) * pitch + 16 + x; }
    [[nodiscard]] int plane_length() const { return place(0, 4 * cells.height + 2); }
};

/// For each pixel of the copy: 0 if it is ignored, 1 if it is outside the zones, and 2 within them.
Numbers watched_pixels(const Filter& filter, Size picture, const SmallCopy& copy) {
    Numbers watched(copy.plane_length());
    const auto fill = [&](int row, int first, int end, double value) {
        std::fill(watched.begin() + copy.place(first, row), watched.begin() + copy.place(end, row), value);
    };
    const auto fill_polygons = [&](const std::vector<Polygon>& polygons, double value) {
        for (Polygon polygon : polygons) {
            for (Corner& corner : polygon)
                corner = {corner.x / copy.factor, corner.y / copy.factor};
            scan_polygon(polygon, copy.size,
                         [&](int row, int first, int end) { fill(row, first, end, value); });
        }
    };
    const std::vector<Polygon> zones = read_polygons(filter, "zone", picture);
    for (int row = 0; row < copy.size.height; ++row)
        fill(row, 0, copy.size.width, zones.empty() ? 2 : 1);
    fill_polygons(zones, 2);
    fill_polygons(read_polygons(filter, "ignore", picture), 0);
    return watched;
}

} // namespace

void host::detect(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const Size picture = context.input.size;
    const SmallCopy copy(picture);
    setup.passes = {{.function = "shrink", .size = copy.size, .measures = true},
                    {.function = "follow_light", .size = copy.tiles, .measures = true},
                    {.function = "compare", .size = copy.size, .measures = true},
                    {.function = "group", .size = copy.cells, .measures = true},
                    {.function = "join", .size = {1, 1}, .measures = true}};
    if (const std::string show = filter.value("show").value(); show != "picture")
        setup.passes.push_back({"show_" + show, picture});

    setup.set("factor", copy.factor);
    setup.set("pitch", copy.pitch);
    setup.set("cell_pitch", copy.cell_pitch);
    setup.set("plane_length", copy.plane_length());
    setup.set("cell_length", copy.cell_pitch * copy.cells.height + 16); // `pick` reads 16 from any cell on.
    const int tile_pitch = padded_to_lanes(copy.tiles.width);
    setup.set("tile_pitch", tile_pitch);
    // The length of a Sum is part of its program, and all usual sizes share this one.
    setup.set("tile_length", std::max(2 * tile_pitch * copy.tiles.height, 1024));
    setup.set("tolerance", std::pow(16, 0.5 - filter.number("sensitivity")));
    setup.values["small_size"] = numbers_of(copy.size.width, copy.size.height);
    setup.values["watched"] = watched_pixels(filter, picture, copy);
    setup.values["elapsed"] = std::function([](const FrameProperties& frame) {
        return numbers_of(std::clamp(to_seconds(frame.duration), 0.002, 0.5));
    });
    setup.values["restart"] = std::function(
        [](const FrameProperties& frame) { return numbers_of(frame.after_break || frame.placeholder); });
}

} // namespace pixelmill
