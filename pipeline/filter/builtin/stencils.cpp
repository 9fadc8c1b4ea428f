// The host functions of filters that read a small neighbourhood of each pixel.
#include "core/error.hpp"
#include "filter/builtin/filter_setup.hpp"

#include <cmath>
#include <numeric>

namespace pixelmill {

void host::convolve(const Filter& filter, const FilterContext& /*context*/, FilterSetup& setup) {
    constexpr int widest = 63;
    const Numbers weights = filter.numbers("weights");
    const int side = static_cast<int>(std::lround(std::sqrt(weights.size())));
    if (side * side != std::ssize(weights) || side % 2 == 0 || side > widest)
        throw UsageError("weights: {0} numbers are not an odd square, such as 9 or 25, of up to {1}x{1}",
                         weights.size(), widest);

    double divisor = filter.number("divisor");
    if (divisor == 0) {
        // Weights that should add up to 0 may leave a rounding error.
        const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
        divisor = std::abs(total) < 1e-9 ? 1 : total;
    }

    Numbers offsets;
    Numbers factors;
    for (int i = 0; i < side * side; ++i) {
        if (weights[i] == 0)
            continue;
        for (const int offset : {i % side - side / 2, i / side - side / 2})
            offsets.push_back(offset);
        factors.push_back(weights[i] / divisor);
    }
    setup.values["offsets"] = std::move(offsets);
    setup.values["factors"] = std::move(factors);
}

void host::median(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const int radius = int_value(filter, "radius");
    setup.passes = {{radius == 1 ? "of_9" : "of_many", context.input.size}};
    setup.set("depth", 8 * context.input.pixels.sample_bytes());
}

void host::deinterlace(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const std::array orders{context.input.field_order, FieldOrder::top_first, FieldOrder::bottom_first};
    const FieldOrder order = orders.at(int_value(filter, "order"));
    setup.result.field_order = FieldOrder::progressive;
    if (order == FieldOrder::progressive)
        return setup.passes.clear();

    setup.set("kept_parity", order == FieldOrder::bottom_first);
    setup.values["no_history"] = [](const FrameProperties& properties) {
        return numbers_of(properties.index == 0 || properties.after_break);
    };
}

} // namespace pixelmill
