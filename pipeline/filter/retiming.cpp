#include "filter/retiming.hpp"

#include "filter/builtin/filter_setup.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

namespace pixelmill {

Rational product_of(Rational one, Rational other) {
    const std::int64_t num = std::int64_t{one.num} * other.num;
    const std::int64_t den = std::int64_t{one.den} * other.den;
    const std::int64_t common = std::max<std::int64_t>(std::gcd(num, den), 1);
    const std::int64_t divisor = common * (std::max(num, den) / common / INT_MAX + 1);
    return {static_cast<int>(num / divisor), static_cast<int>(std::max<std::int64_t>(den / divisor, 1))};
}

Rational rate_factor_of(const Chain& chain, FieldOrder order) {
    Rational factor{1, 1};
    VideoFormat format = VideoFormat{.size = {640, 360}, .field_order = order}.stored_as(pixels::yuv420);
    for (const Filter& filter : chain) {
        if (!filter.file().changes_timing)
            continue;
        const FilterSetup setup = set_up_filter(filter, {.input = format});
        format.field_order = setup.result.field_order;
        if (setup.retiming)
            factor = product_of(factor, setup.retiming->rate);
    }
    return factor;
}

bool changes_timing(const Chain& chain) {
    return std::ranges::any_of(chain, [](const Filter& filter) { return filter.file().changes_timing; });
}

} // namespace pixelmill
