#include "filter/host/preparation.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

double pq_signal(double nits) {
    const double root = std::pow(nits / 10000, 0.1593017578125);
    return std::pow((0.8359375 + 18.8515625 * root) / (1 + 18.6875 * root), 78.84375);
}

double peak_nits(const Colour& colour) {
    constexpr double usual = 1000;
    if (colour.transfer == Transfer::hlg)
        return usual;
    // Writers put 0 or 1 for what they do not know.
    const auto known = [](double nits) { return nits >= 100 && nits <= 10000; };
    const double content = colour.light_level ? colour.light_level->brightest_nits : 0;
    const double display = colour.mastering ? colour.mastering->max_nits : 0;
    // Nobody has seen what is brighter than the display that it was graded on.
    if (known(content))
        return known(display) ? std::min(content, display) : content;
    return known(display) ? display : usual;
}

/// The matrix for linear light, row by row. HDR without a tag has the primaries of BT.2020.
Numbers gamut_to_bt709(Primaries primaries) {
    if (primaries == Primaries::bt709)
        return {1, 0, 0, 0, 1, 0, 0, 0, 1};
    if (primaries == Primaries::p3)
        return {1.224940, -0.224940, 0, -0.042057, 1.042057, 0, -0.019638, -0.078636, 1.098274};
    return {1.660491, -0.587641, -0.072850, -0.124550, 1.132900, -0.008350, -0.018151, -0.100579, 1.118730};
}

} // namespace

void host::tonemap(const Filter& filter, const Setting& setting, Preparation& preparation) {
    const Colour& colour = setting.input.colour;
    if (!colour.hdr())
        return preparation.passes.clear();

    const double white = filter.number("white");
    const double nits = filter.number("peak") > 0 ? filter.number("peak") : peak_nits(colour);
    // The curve needs some room above white, even where the video has none.
    const double peak = pq_signal(std::max(nits, 1.01 * white));
    preparation.set("peak_signal", peak);
    preparation.set("white_signal", pq_signal(white));
    preparation.set("knee", 1.5 * pq_signal(white) - 0.5 * peak);
    preparation.set("hlg", colour.transfer == Transfer::hlg);
    preparation.values["gamut"] = gamut_to_bt709(colour.primaries);
    preparation.result.colour = colour.tone_mapped();
}

} // namespace pixelmill
