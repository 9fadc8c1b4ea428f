#include "filter/builtin/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace pixelmill {
namespace {

/// A resampling kernel: the weight at each distance below `radius`.
struct Window {
    int radius = 0;
    double (*weight)(double distance) = nullptr;
};

double sinc(double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

/// In the order of the choices of `method`. The cubic is Catmull and Rom's.
constexpr std::array<Window, 3> windows{{
    {1, [](double x) { return 1 - x; }},
    {2, [](double x) { return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2; }},
    {3, [](double x) { return sinc(x) * sinc(x / 3); }},
}};

FilterSetup::Values scaling_tables(int from, int to, const Window& window) {
    const double step = static_cast<double>(from) / to;
    // When shrinking, the kernel is widened to the size of the result's pixels, to prevent aliasing.
    const double stretch = std::max(step, 1.0);
    return Resampling{.length = to,
                      .first_centre = (step - 1) / 2,
                      .step = step,
                      .reach = window.radius * stretch,
                      .weight = [&](double distance) { return window.weight(distance / stretch); }}
        .tables();
}

Size scaled_size(Size asked, const VideoFormat& input) {
    if (asked == Size{} && input.sample_aspect.num == input.sample_aspect.den)
        return input.size;
    if (asked.width && !asked.height)
        return {asked.width, even_side(asked.width / input.shape())};
    const int height = asked.height ? asked.height : input.size.height;
    return {asked.width ? asked.width : even_side(height * input.shape()), height};
}

/// The sample aspect ratio at which a picture of `size` has the shape of `input`.
Rational aspect_for(Size size, const VideoFormat& input) {
    const double shape = input.shape();
    // If the shapes differ only because a side was rounded, the pixels count as square.
    if (std::abs(size.height * shape - size.width) <= 1 || std::abs(size.width / shape - size.height) <= 1)
        return {1, 1};
    std::int64_t num = std::int64_t{input.sample_aspect.num} * input.size.width * size.height;
    std::int64_t den = std::int64_t{input.sample_aspect.den} * input.size.height * size.width;
    const std::int64_t common = std::gcd(num, den);
    // H.264 and HEVC have 16 bits for each term.
    const double excess = std::max(static_cast<double>(std::max(num /= common, den /= common)) / 65535, 1.0);
    const auto term = [&](double value) {
        return std::max(1, static_cast<int>(std::lround(value / excess)));
    };
    return {term(num), term(den)};
}

} // namespace

void host::scale(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const Size from = context.input.size;
    const Size to = scaled_size({int_value(filter, "width"), int_value(filter, "height")}, context.input);
    const Window& window = windows.at(int_value(filter, "method"));
    setup.passes.clear();
    if (to == from)
        return;

    // The horizontal pass costs more for each pixel, so it runs at the smaller of the two heights.
    const auto add = [&](const char* function, Size size, int Size::*side) {
        setup.passes.push_back(
            {.function = function, .size = size, .values = scaling_tables(from.*side, to.*side, window)});
    };
    if (to.height < from.height)
        add("down", {from.width, to.height}, &Size::height);
    if (to.width != from.width)
        add("across", {to.width, std::min(from.height, to.height)}, &Size::width);
    if (to.height > from.height)
        add("down", to, &Size::height);
    setup.result.sample_aspect = aspect_for(to, context.input);
}

} // namespace pixelmill
