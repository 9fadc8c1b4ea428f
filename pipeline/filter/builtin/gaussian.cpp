#include "filter/builtin/resampling.hpp"

#include <cmath>
#include <numbers>

namespace pixelmill {
namespace {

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
