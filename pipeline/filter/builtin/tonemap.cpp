#include "filter/builtin/filter_setup.hpp"
#include "filter/side_conversion.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

// The curves of ITU-R BT.2100.

constexpr double pq_m1 = 0.1593017578125;
constexpr double pq_m2 = 78.84375;
constexpr double pq_c1 = 0.8359375;
constexpr double pq_c2 = 18.8515625;
constexpr double pq_c3 = 18.6875;

double pq_signal(double nits) {
    const double root = std::pow(nits / 10000, pq_m1);
    return std::pow((pq_c1 + pq_c2 * root) / (1 + pq_c3 * root), pq_m2);
}

double pq_nits(double signal) {
    const double root = std::pow(signal, 1 / pq_m2);
    return 10000 * std::pow(std::max(root - pq_c1, 0.0) / (pq_c2 - pq_c3 * root), 1 / pq_m1);
}

double hlg_scene_light(double signal) {
    return signal <= 0.5 ? signal * signal / 3
                         : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

/// The EETF of ITU-R BT.2390: straight up to a knee, then a Hermite spline that levels out at `white`.
double rolled_off(double nits, double peak, double white) {
    if (peak <= white)
        return std::min(nits, white);
    const double knee = 1.5 * pq_signal(white) - 0.5 * pq_signal(peak);
    const double span = pq_signal(peak) - knee;
    const double rise = pq_signal(white) - knee;
    const double t = std::min((pq_signal(nits) - knee) / span, 1.0);
    return t <= 0 ? nits : pq_nits(knee + t * (span + t * (3 * rise - 2 * span + t * (span - 2 * rise))));
}

/// A curve over the positions from 0 to 16, as tonemap.cl reads it. Each of its 16 cubic pieces is exact at
/// the Chebyshev nodes.
Numbers fit_curve(const std::function<double(double position)>& curve) {
    constexpr int pieces = 16;
    Numbers table(4 * pieces);
    for (int piece = 0; piece < pieces; ++piece) {
        const double start = curve(piece);
        const double a = curve(piece + 0.25) - start;
        const double b = curve(piece + 0.75) - start;
        const double c = curve(piece + 1) - start;
        table[piece] = start;
        table[pieces + piece] = (24 * a - 8 * b + 3 * c) / 3;
        table[2 * pieces + piece] = (-56 * a + 40 * b - 16 * c) / 3;
        table[3 * pieces + piece] = (32 * a - 32 * b + 16 * c) / 3;
    }
    return table;
}

/// The same, with one piece for each doubling of its argument from 2^lowest on.
Numbers fit_octaves(int lowest, const std::function<double(double)>& curve) {
    return fit_curve([&](double position) {
        return curve(std::ldexp(1 + std::fmod(position, 1), lowest + static_cast<int>(position)));
    });
}

double peak_nits(const Colour& colour) {
    constexpr double usual = 1000;
    if (colour.transfer == Transfer::hlg)
        return usual;
    // Encoders write 0 or 1 for a value that they do not know.
    const auto known = [](double nits) { return nits >= 100 && nits <= 10000; };
    const double content = colour.light_level ? colour.light_level->brightest_nits : 0;
    const double display = colour.mastering ? colour.mastering->max_nits : 0;
    // Light above the peak of the mastering display was clipped during grading, so it need not be kept.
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

Numbers gamut_from_bt709(Primaries primaries) {
    if (primaries == Primaries::bt709)
        return {1, 0, 0, 0, 1, 0, 0, 0, 1};
    if (primaries == Primaries::p3)
        return {0.822462, 0.177538, 0, 0.033194, 0.966806, 0, 0.017083, 0.072397, 0.910520};
    return {0.627404, 0.329283, 0.043313, 0.069097, 0.919540, 0.011362, 0.016391, 0.088013, 0.895595};
}

} // namespace

void host::recolour(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    Colour& colour = setup.result.colour;
    colour.transfer = static_cast<Transfer>(int_value(filter, "transfer"));
    colour.primaries = static_cast<Primaries>(int_value(filter, "primaries"));
    setup.values["to_bt709"] = gamut_to_bt709(gamut_of(context.input.colour));
    setup.values["from_bt709"] = gamut_from_bt709(gamut_of(colour));
}

void host::tonemap(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const Colour& colour = context.input.colour;
    if (!colour.hdr())
        return setup.passes.clear();

    const double white = filter.number("white");
    const double peak = filter.number("peak") > 0 ? filter.number("peak") : peak_nits(colour);
    const bool hlg = colour.transfer == Transfer::hlg;
    auto& values = setup.values;
    values["root_of_light"] = fit_curve([&](double position) {
        return std::sqrt(hlg ? hlg_scene_light(position / 16) : pq_nits(position / 16) / white);
    });
    // HLG's reference display has 1000 nits and a system gamma of 1.2.
    values["display_gain"] =
        fit_octaves(-16, [&](double scene) { return 1000 / white * std::pow(scene, 0.2); });
    values["gamut"] = gamut_to_bt709(colour.primaries);
    values["roll_off"] = fit_octaves(
        -7, [&](double light) { return rolled_off(light * white, peak, white) / (light * white); });
    // An SDR display follows ITU-R BT.1886.
    values["signal_of_root"] = fit_octaves(-16, [](double root) { return std::pow(root, 2 / 2.4); });
    setup.set("hlg", hlg);
    setup.result.colour = colour.tone_mapped();
}

} // namespace pixelmill
