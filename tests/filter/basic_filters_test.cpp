#include "tests/filter/references.hpp"
#include "tests/support/test.hpp"

#include <cmath>
#include <numbers>

namespace pixelmill::test {
namespace {

Picture inverted(const Picture& in) {
    return paint(in.size, [&](int x, int y) {
        const auto [r, g, b, a] = in.at(x, y);
        return Rgba{1 - r, 1 - g, 1 - b, a};
    });
}

struct Adjustment {
    double brightness = 0, contrast = 1, saturation = 1, gamma = 1, temperature = 0;

    Picture operator()(const Picture& in) const {
        return paint(in.size, [&](int x, int y) {
            auto [r, g, b, a] = in.at(x, y);
            r *= 1 + 0.3 * temperature;
            b *= 1 - 0.3 * temperature;
            const double luma = 0.2126 * r + 0.7152 * g + 0.0722 * b;
            double level = ((16 + 219 * luma) / 255 - 0.5) * contrast + 0.5 + brightness;
            level = std::min(1.0, std::pow(std::max(0.0, level), 1 / gamma));
            const auto channel = [&](double value) {
                return std::clamp((255 * level - 16) / 219 + (value - luma) * saturation, 0.0, 1.0);
            };
            return Rgba{channel(r), channel(g), channel(b), a};
        });
    }
};

Picture vignetted(const Picture& in, double degrees, double centre_x, double centre_y) {
    const auto [width, height] = in.size;
    return paint(in.size, [&, width = width, height = height](int x, int y) {
        const double distance = std::hypot(x + 0.5 - centre_x * width, y + 0.5 - centre_y * height);
        const double angle = std::min(90.0, degrees * 2 * distance / std::hypot(width, height));
        const double gain = std::pow(std::cos(angle * std::numbers::pi / 180), 4);
        const auto [r, g, b, a] = in.at(x, y);
        return Rgba{r * gain, g * gain, b * gain, a};
    });
}

Picture blurred_along(const Picture& in, double sigma, int dx, int dy) {
    const int radius = static_cast<int>(std::ceil(5 * sigma));
    return paint(in.size, [&](int x, int y) {
        Rgba sum{};
        double total = 0;
        for (int i = -radius; i <= radius; ++i) {
            const double weight = std::exp(-0.5 * i * i / (sigma * sigma));
            total += weight;
            for (int channel = 0; channel < 3; ++channel)
                sum[channel] += weight * in.at(x + i * dx, y + i * dy)[channel];
        }
        return Rgba{sum[0] / total, sum[1] / total, sum[2] / total, in.at(x, y)[3]};
    });
}

Picture blurred(const Picture& in, double sigma) {
    return blurred_along(blurred_along(in, sigma, 1, 0), sigma, 0, 1);
}

Picture sharpened(const Picture& in, double amount, double sigma) {
    const Picture soft = blurred(in, sigma);
    return paint(in.size, [&](int x, int y) {
        Rgba p = in.at(x, y);
        for (int channel = 0; channel < 3; ++channel)
            p[channel] = std::clamp(p[channel] + amount * (p[channel] - soft.at(x, y)[channel]), 0.0, 1.0);
        return p;
    });
}

} // namespace

TEST_CASE("copy leaves RGBA exact") {
    check_against({"copy"}, std::identity(), 0);
}

TEST_CASE("invert makes a negative and keeps alpha") {
    check_against({"invert"}, inverted, 0);
}

TEST_CASE("adjust follows the scales of eq") {
    check_against({"adjust"}, std::identity(), 0.01);
    check_against({"adjust brightness=0.1 contrast=1.4 saturation=0.3"}, Adjustment{0.1, 1.4, 0.3}, 0.51);
    check_against({"adjust gamma=1.8 saturation=2 temperature=-0.5"}, Adjustment{0, 1, 2, 1.8, -0.5}, 0.51);
}

TEST_CASE("vignette darkens by the fourth power of the cosine") {
    check_against(
        {"vignette"}, [](const Picture& in) { return vignetted(in, 36, 0.5, 0.5); }, 0.51);
    check_against(
        {"vignette angle=80 centre=0.1,0.7"}, [](const Picture& in) { return vignetted(in, 80, 0.1, 0.7); },
        0.51);
}

TEST_CASE("blur is a Gaussian that repeats the edges") {
    check_against({"blur sigma=0"}, std::identity(), 0);
    for (const double sigma : {0.5, 2.0, 2.5, 11.0, 90.0})
        check_against(
            {"blur sigma=" + std::to_string(sigma)}, [&](const Picture& in) { return blurred(in, sigma); },
            1.5);
}

TEST_CASE("a wide blur shows nothing of the small picture that it goes through") {
    const Picture in = paint({150, 90}, [](int x, int y) { return grey((x % 47 < 20) != (y % 61 < 30)); });
    for (const double sigma : {2.5, 4.0, 9.3})
        check_both_storages("blur sigma=" + std::to_string(sigma), in, blurred(in, sigma), 1.5);
}

TEST_CASE("sharpen adds the difference from a Gaussian") {
    check_against(
        {"sharpen"}, [](const Picture& in) { return sharpened(in, 1, 1); }, 1.5);
    check_against(
        {"sharpen amount=0.5 sigma=3"}, [](const Picture& in) { return sharpened(in, 0.5, 3); }, 1.5);
}

TEST_CASE("fused filters clamp between each other, as unfused ones must") {
    const auto chain = [](const Picture& in) {
        return vignetted(inverted(Adjustment{.contrast = 0.5}(Adjustment{.saturation = 3}(in))), 36, 0.5,
                         0.5);
    };
    check_against({"adjust saturation=3", "adjust contrast=0.5", "invert", "vignette"}, chain, 2);
}

} // namespace pixelmill::test
