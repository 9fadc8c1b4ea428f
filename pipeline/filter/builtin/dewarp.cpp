#include "core/error.hpp"
#include "filter/builtin/filter_setup.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace pixelmill {
namespace {

constexpr double degree = std::numbers::pi / 180;

/// What the result shows. Angles are in radians.
struct FisheyeView {
    bool panorama = false;
    int facing = 0; ///< Where the lens points: 0 ahead, -1 down, 1 up.
    double across = 0;
    Size size;

    /// Halfway between the lens's axis and the horizon.
    [[nodiscard]] double elevation() const { return facing * 45 * degree; }
};

FisheyeView read_view(const Filter& filter, const VideoFormat& input) {
    FisheyeView view{.panorama = filter.value("view") == "panorama",
                     .facing = std::array{0, -1, 1}.at(int_value(filter, "mount"))};
    double across = filter.number("fov");
    if (across == 0)
        across = !view.panorama ? 90 : view.facing != 0 ? 360 : filter.number("lens_fov");
    if (!view.panorama && across >= 180)
        throw UsageError("fov: a flat view spans less than 180 degrees; view=panorama spans more");
    view.across = across * degree;

    view.size = {int_value(filter, "width"), int_value(filter, "height")};
    if (view.size.width == 0)
        view.size.width = input.size.width;
    const double shape = view.panorama && view.facing != 0 ? across / 90 : input.shape();
    if (view.size.height == 0)
        view.size.height = even_side(view.size.width / shape);
    return view;
}

/// For the samples of `across` and `down`, under names that start with `prefix`.
void add_directions(const FisheyeView& view, ChromaAxis across, ChromaAxis down, const std::string& prefix,
                    FilterSetup& setup) {
    const double step = (view.panorama ? view.across : 2 * std::tan(view.across / 2)) / view.size.width;
    Numbers column_x;
    Numbers column_z;
    for (int x = 0; x < padded_to_lanes(across.samples_for(view.size.width), wide_lanes); ++x) {
        const double right = (across.pixel_at(x) + 0.5 - view.size.width / 2.0) * step;
        column_x.push_back(view.panorama ? std::sin(right) : right);
        column_z.push_back(view.panorama ? std::cos(right) : 1);
    }
    Numbers rows;
    for (int y = 0; y < down.samples_for(view.size.height); ++y) {
        const double below = (down.pixel_at(y) + 0.5 - view.size.height / 2.0) * step;
        rows.push_back(view.panorama ? std::cos(below - view.elevation()) : 1);
        rows.push_back(view.panorama ? std::sin(below - view.elevation()) : below);
    }
    setup.values[prefix + "column_x"] = std::move(column_x);
    setup.values[prefix + "column_z"] = std::move(column_z);
    setup.values[prefix + "rows"] = std::move(rows);
}

/// The 3x3 matrix from a direction in the view to one from the lens, row by row.
Numbers view_to_lens(const Filter& filter, const FisheyeView& view) {
    enum { x, y, z };
    Numbers matrix{1, 0, 0, 0, 1, 0, 0, 0, 1};
    const auto turn = [&](int from, int towards, double angle) {
        for (int column = 0; column < 3; ++column) {
            double& a = matrix[3 * from + column];
            double& b = matrix[3 * towards + column];
            std::tie(a, b) = std::pair(a * std::cos(angle) - b * std::sin(angle),
                                       a * std::sin(angle) + b * std::cos(angle));
        }
    };
    turn(y, x, filter.number("roll") * degree);
    turn(y, z, filter.number("pitch") * degree + (view.panorama ? 0 : view.elevation()));
    turn(z, x, filter.number("yaw") * degree);
    turn(z, y, view.facing * 90 * degree);
    return matrix;
}

} // namespace

void host::dewarp(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const FisheyeView view = read_view(filter, context.input);
    setup.values["m"] = view_to_lens(filter, view);
    setup.passes[0].size = view.size;
    setup.result.sample_aspect = {1, 1};

    const auto [width, height] = context.input.size;
    const double aspect = context.input.sample_aspect.value();
    const double radius = filter.number("circle") * std::min<double>(width * aspect, height) / 2;
    const double widest = filter.number("lens_fov") * degree / 2;
    const double scale = radius / (widest * (1 + filter.number("distortion") * widest * widest));
    const Numbers centre = filter.numbers("centre");
    const auto add_plane = [&](ChromaAxis across, ChromaAxis down, const std::string& prefix) {
        add_directions(view, across, down, prefix, setup);
        setup.values[prefix + "middle"] =
            Numbers{across.sample_at(centre[0] * context.input.size.width - 0.5),
                    down.sample_at(centre[1] * context.input.size.height - 0.5)};
        setup.values[prefix + "pixels_per_radian"] =
            Numbers{scale / aspect / (1 << across.shift), scale / (1 << down.shift)};
    };
    add_plane({}, {}, "");
    const ChromaGrid grid(context.input);
    add_plane(grid.x, grid.y, "chroma_");
    setup.set("widest", widest);
    setup.suits_wide_lanes = true;
}

} // namespace pixelmill
