// The host functions of `scale` and of Gaussian blurs, which both resample along one direction at a time.
#include "filter/builtin/filter_setup.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace pixelmill {
namespace {

/// A resampling filter along one direction. Distances are in pixels of the source.
struct Resampling {
    int length = 0;          ///< Of the result.
    double first_centre = 0; ///< Where its first pixel lies.
    double step = 1;
    double reach = 0;                              ///< Pixels further away have no weight.
    std::function<double(double distance)> weight; ///< In any unit.

    /// The arguments that kernels/filters/resampling.h describes.
    [[nodiscard]] FilterSetup::Values tables() const;
};

FilterSetup::Values Resampling::tables() const {
    const int taps = static_cast<int>(std::ceil(2 * reach));
    const std::size_t line = padded_to_lanes(length);
    Numbers first(line);
    Numbers weights(taps * line);
    for (std::size_t i = 0; i < line; ++i) {
        const double centre = first_centre + std::min<double>(i, length - 1) * step;
        first[i] = std::floor(centre - reach) + 1;
        double total = 0;
        for (int tap = 0; tap < taps; ++tap)
            if (const double distance = std::abs(first[i] + tap - centre); distance < reach)
                total += weights[tap * line + i] = weight(distance);
        for (int tap = 0; tap < taps; ++tap)
            weights[tap * line + i] /= total;
    }
    return {{"first", std::move(first)}, {"weights", std::move(weights)}, {"taps", numbers_of(taps)}};
}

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

/// From this sigma on, it takes fewer taps to shrink the picture and enlarge it again than to blur it
/// directly.
constexpr double least_wide_sigma = 2.5;
/// The distance between the small picture's pixels, in sigmas. The error is about exp(-4.9 / this^2).
constexpr double small_pixel = 0.83;

double gaussian_weight(double distance, double sigma) {
    return std::exp(-0.5 * distance * distance / (sigma * sigma));
}

Numbers narrow_weights(double sigma) {
    // Three sigmas leave out 0.3% of the weight. Tap i stands for the width from i - 0.5 to i + 0.5.
    const int radius = static_cast<int>(std::ceil(3 * sigma - 0.5));
    Numbers weights{1};
    double total = 1;
    for (int i = 1; i <= radius; ++i)
        total += 2 * weights.emplace_back(gaussian_weight(i, sigma));
    for (double& weight : weights)
        weight /= total;
    return weights;
}

/// The tables that shrink a side of `length` pixels, and those that enlarge it again.
struct RoundTrip {
    RoundTrip(int length, double sigma) {
        const double step = small_pixel * sigma;
        const double half = sigma / std::numbers::sqrt2;
        const double reach = 3.5 * half; // Six small pixels.
        // The small picture extends beyond the edges by as much as enlarging it will read.
        const int small_length = static_cast<int>(std::ceil((length - 1 + 2 * reach) / step)) + 1;
        shrink = {small_length, -reach, step, reach, [half](double x) { return gaussian_weight(x, half); }};
        grow = {length, reach / step, 1 / step, reach / step,
                [=](double x) { return gaussian_weight(x * step, half); }};
    }

    Resampling shrink;
    Resampling grow;
};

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

/// The passes that kernels/filters/gaussian.h describes, for the filter's `sigma`.
void host::gaussian(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const double sigma = filter.number("sigma");
    if (sigma < least_wide_sigma) {
        setup.values["weights"] = narrow_weights(sigma);
        return;
    }

    const Size size = context.input.size;
    const RoundTrip across(size.width, sigma);
    const RoundTrip down(size.height, sigma);
    const Size small{across.shrink.length, down.shrink.length};
    setup.passes = {{"shrink_down", {size.width, small.height}, {}, down.shrink.tables()},
                    {"resize_across", small, {}, across.shrink.tables()},
                    {"resize_across", {size.width, small.height}, {}, across.grow.tables()},
                    {"grow_down", size, {}, down.grow.tables()}};
}

} // namespace pixelmill
