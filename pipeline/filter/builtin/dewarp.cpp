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

void add_directions(const FisheyeView& view, FilterSetup& setup) {
    const double step = (view.panorama ? view.across : 2 * std::tan(view.across / 2)) / view.size.width;
    Numbers column_x;
    Numbers column_z;
    for (int x = 0; x < padded_to_lanes(view.size.width); ++x) {
        const double right = (x + 0.5 - view.size.width / 2.0) * step;
        column_x.push_back(view.panorama ? std::sin(right) : right);
        column_z.push_back(view.panorama ? std::cos(right) : 1);
    }
    Numbers rows;
    for (int y = 0; y < view.size.height; ++y) {
        const double down = (y + 0.5 - view.size.height / 2.0) * step;
        rows.push_back(view.panorama ? std::cos(down - view.elevation()) : 1);
        rows.push_back(view.panorama ? std::sin(down - view.elevation()) : down);
    }
    setup.values["column_x"] = std::move(column_x);
    setup.values["column_z"] = std::move(column_z);
    setup.values["rows"] = std::move(rows);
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
    add_directions(view, setup);
    setup.values["m"] = view_to_lens(filter, view);
    setup.passes[0].size = view.size;
    setup.result.sample_aspect = {1, 1};

    const auto [width, height] = context.input.size;
    const double aspect = context.input.sample_aspect.value();
    const double radius = filter.number("circle") * std::min<double>(width * aspect, height) / 2;
    const double widest = filter.number("lens_fov") * degree / 2;
    const double scale = radius / (widest * (1 + filter.number("distortion") * widest * widest));
    const Numbers centre = filter.numbers("centre");
    setup.values["middle"] = Numbers{centre[0] * width - 0.5, centre[1] * height - 0.5};
    setup.values["pixels_per_radian"] = Numbers{scale / aspect, scale};
    setup.set("widest", widest);
}

} // namespace pixelmill
