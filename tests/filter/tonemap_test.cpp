#include "filter/run/runner.hpp"
#include "tests/filter/references.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill::test {
namespace {

double nits_to_pq(double nits) {
    const double y = std::pow(nits / 10000, 2610.0 / 16384);
    return std::pow((3424.0 / 4096 + 2413.0 / 128 * y) / (1 + 2392.0 / 128 * y), 2523.0 / 32);
}

double pq_to_nits(double signal) {
    const double e = std::pow(signal, 32.0 / 2523);
    return 10000 *
           std::pow(std::max(e - 3424.0 / 4096, 0.0) / (2413.0 / 128 - 2392.0 / 128 * e), 16384.0 / 2610);
}

/// Section 5.4 of ITU-R BT.2390, to a display of 203 nits.
double eetf(double nits, double peak) {
    const double e = std::min(nits_to_pq(nits) / nits_to_pq(peak), 1.0);
    const double top = nits_to_pq(203) / nits_to_pq(peak);
    const double knee = 1.5 * top - 0.5;
    const double t = (e - knee) / (1 - knee);
    const double spline = (2 * t * t * t - 3 * t * t + 1) * knee + (t * t * t - 2 * t * t + t) * (1 - knee) +
                          (-2 * t * t * t + 3 * t * t) * top;
    return pq_to_nits((e < knee ? e : spline) * nits_to_pq(peak));
}

Rgba displayed_nits(Rgba p, Transfer transfer) {
    for (int c = 0; c < 3; ++c)
        p[c] = transfer == Transfer::pq ? pq_to_nits(p[c])
               : p[c] <= 0.5            ? p[c] * p[c] / 3
                                        : (std::exp((p[c] - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    const double gain =
        transfer == Transfer::pq ? 1 : 1000 * std::pow(0.2627 * p[0] + 0.678 * p[1] + 0.0593 * p[2], 0.2);
    return {p[0] * gain, p[1] * gain, p[2] * gain, p[3]};
}

Rgba to_sdr(const Rgba& signal, Transfer transfer, double peak) {
    const auto [r, g, b, a] = displayed_nits(signal, transfer);
    Rgba p{1.660491 * r - 0.587641 * g - 0.072850 * b, -0.124550 * r + 1.132900 * g - 0.008350 * b,
           -0.018151 * r - 0.100579 * g + 1.118730 * b, a};
    const double luminance = luma_of(p);
    if (const double least = std::min({p[0], p[1], p[2]}); least < 0)
        for (int c = 0; c < 3; ++c)
            p[c] = luminance + (p[c] - luminance) * luminance / (luminance - least);
    const double most = std::max({p[0], p[1], p[2], 1e-9});
    for (int c = 0; c < 3; ++c)
        p[c] = std::pow(std::max(p[c], 0.0) / most * eetf(most, peak) / 203, 1 / 2.4);
    return p;
}

Frame run_on_hdr(const std::string& filter, const Picture& picture, const Colour& colour, Way way = {}) {
    Frame frame = to_frame(picture, 16);
    frame.format.colour = colour;
    return apply(engine(way.storage), request_for(frame.format, {filter}, pixels::rgba16), {frame})[0];
}

/// The SDR signal for a grey of the HDR one.
double mapped_grey(double signal, const Colour& colour) {
    return from_frame(run_on_hdr("tonemap", flat({1, 1}, grey(signal)), colour)).at(0, 0)[1];
}

const Colour pq{.transfer = Transfer::pq, .primaries = Primaries::bt2020};
const Colour hlg{.transfer = Transfer::hlg, .primaries = Primaries::bt2020};

} // namespace

TEST_CASE("tonemap follows BT.2100 and BT.2390") {
    const Picture in = noise({161, 21});
    for (const Colour& colour : {pq, hlg}) {
        for (const Way& way : both_storages) {
            const Frame out = run_on_hdr("tonemap", in, colour, way);
            CHECK(out.format.colour == colour.tone_mapped());
            check_close(
                from_frame(out),
                paint(in.size, [&](int x, int y) { return to_sdr(in.at(x, y), colour.transfer, 1000); }), 1);
        }
    }
}

TEST_CASE("tonemap is neither dull nor clipped") {
    // The reference levels of ITU-R BT.2408: a grey card, and diffuse white.
    CHECK(mapped_grey(0.38, pq) == Approx(0.425).margin(0.01));
    CHECK(mapped_grey(0.38, hlg) == Approx(0.425).margin(0.01));
    CHECK(mapped_grey(0.58, pq) == Approx(0.9).margin(0.02));
    CHECK(mapped_grey(0.75, hlg) == Approx(0.9).margin(0.02));
    CHECK(mapped_grey(0, pq) < 0.001);
    CHECK(mapped_grey(nits_to_pq(400), pq) < 0.99);
    CHECK(mapped_grey(1, pq) > 0.998);
}

TEST_CASE("tonemap takes the peak from the video's light levels") {
    const double signal = nits_to_pq(600);
    const auto for_peak = [&](double peak) {
        return Approx(to_sdr(grey(signal), Transfer::pq, peak)[1]).margin(0.002);
    };
    Colour colour = pq;
    colour.mastering = {.max_nits = 4000};
    colour.light_level = LightLevel{};
    CHECK(mapped_grey(signal, colour) == for_peak(4000));
    colour.light_level->brightest_nits = 2000;
    CHECK(mapped_grey(signal, colour) == for_peak(2000));
    colour.light_level->brightest_nits = 150;
    CHECK(mapped_grey(nits_to_pq(140), colour) == Approx(std::pow(140.0 / 203, 1 / 2.4)).margin(0.01));
}

TEST_CASE("tonemap leaves SDR alone") {
    check_against({"tonemap"}, std::identity(), 0);
}

TEST_CASE("white graphics on HDR are diffuse white, not the display's peak") {
    for (const auto& [colour, white] : {std::pair(pq, 0.5807), std::pair(hlg, 0.75)}) {
        for (const char* filter : {"text text=' ' size=20 x=0 y=0 background=white", "fill color=white",
                                   "mask polygon=0,0,1,0,1,1,0,1 color=white"})
            check_close(from_frame(run_on_hdr(filter, flat({4, 4}, grey(0)), colour)),
                        flat({4, 4}, grey(white)), 0.2);
    }
}

} // namespace pixelmill::test
