#include "tests/filter/references.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill::test {
namespace {

auto pointwise(const std::function<Rgba(const Rgba&)>& change) {
    return
        [=](const Picture& in) { return paint(in.size, [&](int x, int y) { return change(in.at(x, y)); }); };
}

Rgba keyed_green(const Rgba& p) {
    const auto chroma = [](const Rgba& c) {
        const double brightness = std::max({c[0], c[1], c[2], 0.25});
        return std::pair((c[2] - luma_of(c)) / 1.8556 / brightness,
                         (c[0] - luma_of(c)) / 1.5748 / brightness);
    };
    const auto [blue, red] = chroma(p);
    const auto [key_blue, key_red] = chroma({0, 1, 0, 1});
    const double distance = std::hypot(blue - key_blue, red - key_red) / std::sqrt(2);
    const double alpha = p[3] * std::clamp((distance - 0.2) / 0.08, 0.0, 1.0);
    return composite({p[0], std::min(p[1], std::max(p[0], p[2])), p[2], alpha}, {0, 0, 1, 128 / 255.0});
}

} // namespace

TEST_CASE("grayscale leaves the luma") {
    check_against({"grayscale"}, pointwise([](const Rgba& p) { return grey(luma_of(p), p[3]); }), 0.51);
}

TEST_CASE("threshold makes white of a luma at or above its level") {
    for (const double level : {0.0, 0.437, 1.0})
        check_against(
            {"threshold level=" + std::to_string(level)},
            pointwise([&](const Rgba& p) { return grey(luma_of(p) >= level - 1e-6 ? 1 : 0, p[3]); }), 0);
}

TEST_CASE("fill paints or tints, and keeps alpha") {
    check_against({"fill color=orange"}, pointwise([](const Rgba& p) {
                      return Rgba{1, 165 / 255.0, 0, p[3]};
                  }),
                  0);
    check_against({"fill color=255,0,0,51"}, pointwise([](const Rgba& p) {
                      return Rgba{0.8 * p[0] + 0.2, 0.8 * p[1], 0.8 * p[2], p[3]};
                  }),
                  0.51);
}

TEST_CASE("offset saturates at both ends") {
    for (const int sign : {1, -1})
        check_against({sign > 0 ? "offset color=51,102,0" : "offset color=51,102,0 subtract=true"},
                      pointwise([&](const Rgba& p) {
                          return Rgba{p[0] + 0.2 * sign, p[1] + 0.4 * sign, p[2], p[3]};
                      }),
                      0);
}

TEST_CASE("chromakey fades by the distance in chroma") {
    check_against({"chromakey despill=1 background=#0000ff80"}, pointwise(keyed_green), 0.51);
}

TEST_CASE("chromakey's defaults take a real screen and its shadows, and leave people") {
    const std::vector<std::array<double, 3>> screens{{0, 255, 0}, {0, 177, 64}, {60, 160, 70}, {10, 70, 25}};
    const std::vector<std::array<double, 3>> others{{224, 172, 140}, {90, 56, 37},  {255, 255, 255},
                                                    {5, 9, 5},       {255, 255, 0}, {40, 70, 140}};
    for (const auto* colours : {&screens, &others}) {
        const Picture in = paint({static_cast<int>(colours->size()), 1}, [&](int x, int) {
            const auto [r, g, b] = (*colours)[x];
            return Rgba{r / 255, g / 255, b / 255, 1};
        });
        check_close(filtered({"chromakey"}, in), colours == &others ? in : flat(in.size, {}), 0);
    }
}

TEST_CASE("grey video stays grey unless a filter brings colour") {
    const VideoFormat input{.size = {8, 8}, .pixels = pixels::grey8};
    CHECK(result_of("fill color=white", input).pixels.model == PixelFormat::Model::grey);
    CHECK(result_of("fill color=red", input).pixels.model == PixelFormat::Model::rgb);
}

} // namespace pixelmill::test
