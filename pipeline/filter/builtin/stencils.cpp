// The host functions of filters that read a small neighbourhood of each pixel.
#include "core/error.hpp"
#include "filter/builtin/filter_setup.hpp"

#include <cmath>
#include <map>
#include <numeric>

namespace pixelmill {
namespace {

/// The chroma samples that stand for the pixel `offset` away, each with its share. A pixel between two
/// samples is interpolated by a parabola, so that a kernel blurs or sharpens chroma by as much as it does
/// luma.
std::map<int, double> chroma_taps(int offset, ChromaAxis axis) {
    if (!axis.shift || offset % 2 == 0)
        return {{offset / (1 << axis.shift), 1}};
    const int near = offset / 2;
    const int outwards = offset > 0 ? 1 : -1;
    return {{near - outwards, -0.125}, {near, 0.75}, {near + outwards, 0.375}};
}

/// `taps` has a factor for each row and column.
void set_taps(FilterSetup& setup, const std::string& prefix,
              const std::map<std::pair<int, int>, double>& taps) {
    Numbers offsets;
    Numbers factors;
    for (const auto& [place, factor] : taps) {
        offsets.insert(offsets.end(), {1.0 * place.second, 1.0 * place.first});
        factors.push_back(factor);
    }
    setup.values[prefix + "offsets"] = std::move(offsets);
    setup.values[prefix + "factors"] = std::move(factors);
}

} // namespace

void host::convolve(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    constexpr int widest = 63;
    const Numbers weights = filter.numbers("weights");
    const int side = static_cast<int>(std::lround(std::sqrt(weights.size())));
    if (side * side != std::ssize(weights) || side % 2 == 0 || side > widest)
        throw UsageError("weights: {0} numbers are not an odd square, such as 9 or 25, of up to {1}x{1}",
                         weights.size(), widest);

    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    double divisor = filter.number("divisor");
    if (divisor == 0) // Weights that should add up to 0 may leave a rounding error.
        divisor = std::abs(total) < 1e-9 ? 1 : total;
    // Other kernels, such as those that find edges, take much of the picture beyond black or white. RGB is
    // clipped to those, but planes would keep some colour there.
    setup.suits_planes = std::abs(total / divisor - 1) < 0.01 && filter.number("bias") == 0;
    setup.suits_wide_lanes = true;

    const ChromaGrid grid(context.input);
    std::map<std::pair<int, int>, double> taps;
    std::map<std::pair<int, int>, double> for_chroma;
    for (int i = 0; i < side * side; ++i) {
        if (weights[i] == 0)
            continue;
        const int x = i % side - side / 2;
        const int y = i / side - side / 2;
        const double factor = taps[{y, x}] = weights[i] / divisor;
        for (const auto& [row, down] : chroma_taps(y, grid.y))
            for (const auto& [column, across] : chroma_taps(x, grid.x))
                for_chroma[{row, column}] += factor * down * across;
    }
    set_taps(setup, "", taps);
    set_taps(setup, "chroma_", for_chroma);
}

void host::median(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const int radius = int_value(filter, "radius");
    setup.passes = {{radius == 1 ? "of_9" : "of_many", context.input.size}};
    // The search for a wider median is as fast on RGBA, where it takes all channels at once.
    setup.suits_planes = radius == 1;
    setup.suits_wide_lanes = true;
    setup.set("depth", 8 * context.input.pixels.sample_bytes());
}

} // namespace pixelmill
