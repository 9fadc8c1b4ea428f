#include "tests/filter/references.hpp"
#include "tests/support/test.hpp"

#include <cmath>
#include <numbers>

namespace pixelmill::test {
namespace {

constexpr double pi = std::numbers::pi;

Picture turned(const Picture& in) {
    return paint({in.size.height, in.size.width},
                 [&](int x, int y) { return in.at(y, in.size.height - 1 - x); });
}

Rgba mixed(Rgba a, const Rgba& b, double share) {
    for (int c = 0; c < 4; ++c)
        a[c] = std::lerp(a[c], b[c], share);
    return a;
}

/// Bilinear, and fading into `beyond` over the pixel outside each edge.
Rgba sampled(const Picture& in, double x, double y, const Rgba& beyond) {
    const int left = static_cast<int>(std::floor(x));
    const int top = static_cast<int>(std::floor(y));
    const auto row = [&](int at) { return mixed(in.at(left, at), in.at(left + 1, at), x - left); };
    const auto inside = [](double at, int length) {
        return std::clamp(std::min(at + 1, length - at), 0.0, 1.0);
    };
    return mixed(beyond, mixed(row(top), row(top + 1), y - top),
                 inside(x, in.size.width) * inside(y, in.size.height));
}

Picture rotated(const Picture& in, double degrees, Size size) {
    return paint(size, [&](int x, int y) {
        const double dx = x - (size.width - 1) / 2.0;
        const double dy = y - (size.height - 1) / 2.0;
        const double angle = std::atan2(dy, dx) - degrees * pi / 180;
        return sampled(in, (in.size.width - 1) / 2.0 + std::hypot(dx, dy) * std::cos(angle),
                       (in.size.height - 1) / 2.0 + std::hypot(dx, dy) * std::sin(angle), {1, 0, 0, 1});
    });
}

double window_weight(const std::string& method, double x) {
    if (method == "bilinear")
        return std::max(1 - x, 0.0);
    if (method == "bicubic")
        return x < 1   ? 1.5 * x * x * x - 2.5 * x * x + 1
               : x < 2 ? -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2
                       : 0;
    return x == 0 ? 1 : x < 3 ? 3 * std::sin(pi * x) * std::sin(pi * x / 3) / (pi * pi * x * x) : 0;
}

Picture scaled_across(const Picture& in, int width, const std::string& method) {
    const double step = 1.0 * in.size.width / width;
    const double stretch = std::max(step, 1.0);
    return paint({width, in.size.height}, [&](int x, int y) {
        const double centre = (x + 0.5) * step - 0.5;
        Rgba sum{};
        double total = 0;
        for (int i = static_cast<int>(centre - 3 * stretch); i <= centre + 3 * stretch; ++i) {
            const double weight = window_weight(method, std::abs(i - centre) / stretch);
            for (int c = 0; c < 4; ++c)
                sum[c] += weight * in.at(i, y)[3] * (c < 3 ? in.at(i, y)[c] : 1);
            total += weight;
        }
        return Rgba{sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], sum[3] / total};
    });
}

/// Noise with room for a window's overshoot.
Picture mild_noise(Size size) {
    const Picture grain = noise(size);
    return paint(size, [&](int x, int y) {
        Rgba p = grain.at(x, y);
        for (int c = 0; c < 4; ++c)
            p[c] = std::round(c < 3 ? 90 + 75 * p[c] : 150 + 50 * p[c]) / 255;
        return p;
    });
}

/// What a camera with an equidistant lens of 180 degrees sees of a world whose colours are its directions:
/// red to the right, green down and blue ahead.
Picture fisheye_of_directions(bool from_ceiling) {
    constexpr int side = 200;
    return paint({side + 40, side}, [&](int x, int y) {
        const double dx = x - 20 - (side - 1) / 2.0;
        const double dy = y - (side - 1) / 2.0;
        const double angle = std::hypot(dx, dy) / side * pi;
        const double right = std::sin(angle) * dx / std::hypot(dx, dy);
        const double down = std::sin(angle) * dy / std::hypot(dx, dy);
        return from_ceiling ? Rgba{0.5 + right / 2, 0.5 + std::cos(angle) / 2, 0.5 - down / 2, 1}
                            : Rgba{0.5 + right / 2, 0.5 + down / 2, 0.5 + std::cos(angle) / 2, 1};
    });
}

Rgba colour_towards(double longitude, double latitude) {
    return {0.5 + std::sin(longitude) * std::cos(latitude) / 2, 0.5 - std::sin(latitude) / 2,
            0.5 + std::cos(longitude) * std::cos(latitude) / 2, 1};
}

/// A flat view of 60 degrees in that world.
Picture flat_view(Size size, double yaw, double pitch) {
    return paint(size, [&](int x, int y) {
        const double focal = size.width / 2.0 / std::tan(pi / 6);
        const double right = x + 0.5 - size.width / 2.0;
        const double up = size.height / 2.0 - y - 0.5;
        const double ahead = focal * std::cos(pitch) - up * std::sin(pitch);
        const double rise = focal * std::sin(pitch) + up * std::cos(pitch);
        return colour_towards(yaw + std::atan2(right, ahead), std::atan2(rise, std::hypot(right, ahead)));
    });
}

} // namespace

TEST_CASE("flip mirrors exactly") {
    for (const std::string direction : {"horizontal", "vertical", "both"}) {
        const auto flipped = [&](const Picture& in) {
            return paint(in.size, [&](int x, int y) {
                return in.at(direction == "vertical" ? x : in.size.width - 1 - x,
                             direction == "horizontal" ? y : in.size.height - 1 - y);
            });
        };
        check_against({"flip direction=" + direction}, flipped, 0);
    }
}

TEST_CASE("rotate is exact at right angles") {
    check_against({"rotate"}, turned, 0);
    check_against(
        {"rotate angle=-90"}, [](const Picture& in) { return turned(turned(turned(in))); }, 0);
    check_against({"rotate angle=360"}, std::identity(), 0);
    const Picture in = noise({35, 7});
    check_both_storages("rotate angle=180", in, turned(turned(in)), 0);
    CHECK(result_of("rotate", {.size = {8, 4}, .sample_aspect = {4, 3}}).sample_aspect == Rational{3, 4});
}

TEST_CASE("rotate turns clockwise by any angle") {
    check_against(
        {"rotate angle=17 color=red"}, [](const Picture& in) { return rotated(in, 17, in.size); }, 0.52);
    const Picture in = noise({40, 20});
    check_both_storages("rotate angle=-120 color=red expand=true", in, rotated(in, -120, {38, 46}), 0.52);
    CHECK(result_of("rotate angle=5 color=transparent").pixels.has_alpha());
}

TEST_CASE("crop and pad move pixels exactly, anywhere in a chain") {
    const Picture in = noise({70, 20});
    const auto part = [&](int left, int top, Size size) {
        return paint(size, [&](int x, int y) { return in.at(x + left, y + top); });
    };
    check_both_storages("crop x=3 y=5 width=33 height=7", in, part(3, 5, {33, 7}), 0);
    check_both_storages("crop width=20 y=18", in, part(25, 18, {20, 2}), 0);

    const Picture padded = paint({111, 23}, [&](int x, int y) {
        return x >= 20 && x < 90 && y >= 1 && y < 21 ? in.at(x - 20, y - 1) : grey(0);
    });
    check_both_storages("pad width=111 height=23", in, padded, 0);
    check_close(filtered({"invert", "pad width=111 height=23", "crop width=70 height=20", "invert"}, in,
                         {.depth = 16}),
                in, 0);
}

TEST_CASE("geometry that does not fit is refused with the picture's size") {
    const VideoFormat input{.size = {64, 48}};
    for (const char* filter : {"crop width=65", "crop x=60 width=5", "crop y=48", "pad height=47"})
        CHECK_THROWS_WITH(result_of(filter, input), Contains("64x48"));
    CHECK_THROWS_WITH(result_of("scale height=16000", input), Contains("limit"));
    CHECK_THROWS_WITH(result_of("dewarp fov=180", input), Contains("panorama"));
}

TEST_CASE("scale applies its window, widened when it shrinks") {
    const std::string method = GENERATE("bilinear", "bicubic", "lanczos");
    for (const auto& [from, to] : {std::pair<Size, Size>{{161, 23}, {50, 9}},
                                   {{161, 9}, {3, 1}},
                                   {{17, 9}, {67, 4}},
                                   {{1, 1}, {5, 3}},
                                   {{17, 3}, {40, 11}}}) {
        const Picture in = mild_noise(from);
        const Picture sideways =
            scaled_across(turned(scaled_across(in, to.width, method)), to.height, method);
        const std::string filter =
            fmt::format("scale width={} height={} method={}", to.width, to.height, method);
        check_both_storages(filter, in, turned(turned(turned(sideways))), 1.4);
        if (to.height < from.height)
            check_close(filtered({filter}, in, {.depth = 16}), turned(turned(turned(sideways))), 0.02);
    }
}

TEST_CASE("scale shrinks fine stripes to grey, not to coarse stripes") {
    const Picture stripes = paint({200, 8}, [](int x, int) { return grey(x % 2); });
    const Picture small = filtered({"scale width=37 height=4"}, stripes);
    for (int x = 2; x < 35; ++x)
        CHECK(small.at(x, 0)[0] == Approx(0.5).margin(0.01));
}

TEST_CASE("scale keeps the shape that players show") {
    const auto shape = [](const char* filter, Size size, Rational aspect = {1, 1}) {
        const VideoFormat result = result_of(filter, {.size = size, .sample_aspect = aspect});
        return fmt::format("{}x{} {}:{}", result.size.width, result.size.height, result.sample_aspect.num,
                           result.sample_aspect.den);
    };
    CHECK(shape("scale width=1000", {1920, 1080}) == "1000x562 1:1");
    CHECK(shape("scale height=480", {1920, 1080}) == "854x480 1:1");
    CHECK(shape("scale width=640", {720, 576}, {64, 45}) == "640x360 1:1");
    CHECK(shape("scale", {720, 576}, {64, 45}) == "1024x576 1:1");
    CHECK(shape("scale", {321, 241}) == "321x241 1:1");
    CHECK(shape("scale width=500 height=500", {1920, 1080}) == "500x500 16:9");
}

TEST_CASE("scale fits any shape into a size, within a border or by its middle") {
    const auto stripes = [](int x, int) { return grey(x < 8 ? 0 : x < 32 ? 0.6 : 1); };
    const Picture wide = paint({40, 10}, stripes);
    const auto bordered = [&](int x, int y) { return y >= 5 && y < 15 ? wide.at(x, 0) : Rgba{1, 0, 0, 1}; };
    check_both_storages("scale width=40 height=20 fit=pad color=red", wide, paint({40, 20}, bordered), 0.5);
    check_both_storages("scale width=20 height=20 fit=crop", wide, flat({20, 20}, grey(0.6)), 0.5);
    const Picture small = filtered({"scale width=20 height=21 fit=pad color=red"}, wide);
    CHECK(small.at(10, 7) == Rgba{1, 0, 0, 1});
    CHECK(small.at(10, 8) == grey(0.6));
    CHECK(small.at(10, 12) == grey(0.6));
    CHECK(small.at(10, 13) == Rgba{1, 0, 0, 1});

    // Anamorphic video is fitted as it is shown.
    const VideoFormat anamorphic{.size = {720, 576}, .pixels = pixels::yuv420, .sample_aspect = {64, 45}};
    for (const std::string fit : {"pad", "crop"}) {
        const VideoFormat result = result_of("scale width=300 height=300 fit=" + fit, anamorphic);
        CHECK(result.size == Size{300, 300});
        CHECK(result.shape() == 1);
    }
}

TEST_CASE("dewarp looks where it is told to") {
    const Picture wall = fisheye_of_directions(false);
    const Picture ceiling = fisheye_of_directions(true);
    const std::string view = "dewarp fov=60 width=45 height=25 ";
    check_both_storages(view + "yaw=30 pitch=20", wall, flat_view({45, 25}, pi / 6, pi / 9), 1.1);
    check_both_storages(view + "mount=ceiling yaw=150", ceiling, flat_view({45, 25}, 5 * pi / 6, -pi / 4),
                        1.1);
    check_both_storages(view + "yaw=180", wall, flat({45, 25}, grey(0)), 0);
    check_close(filtered({"dewarp fov=60 width=25 height=25 roll=90"}, wall, {.depth = 16}),
                turned(flat_view({25, 25}, 0, 0)), 0.1);

    const Picture all_round = paint(
        {72, 18}, [](int x, int y) { return colour_towards((x - 35.5) * pi / 36, -(y + 0.5) * pi / 36); });
    check_both_storages("dewarp view=panorama mount=ceiling width=72", ceiling, all_round, 1.1);
}

TEST_CASE("scale by area gives each pixel the mean of what it covers") {
    const Picture speckled = noise({72, 24});
    const Picture in = paint(speckled.size, [&](int x, int y) {
        const Rgba p = speckled.at(x, y);
        return Rgba{p[0], p[1], p[2], 1};
    });
    // Three whole factors, which take one pass each, and one and a half.
    for (const int halves : {4, 6, 8, 3}) {
        const Size size{2 * in.size.width / halves, 2 * in.size.height / halves};
        const Picture expected = paint(size, [&](int x, int y) {
            Rgba mean{};
            for (int i = 0; i < halves * halves; ++i)
                for (std::size_t channel = 0; channel < mean.size(); ++channel)
                    mean[channel] +=
                        in.at((x * halves + i % halves) / 2, (y * halves + i / halves) / 2)[channel] /
                        (halves * halves);
            return mean;
        });
        check_both_storages(fmt::format("scale width={} height={} method=area", size.width, size.height), in,
                            expected, 1.01);
    }
}

} // namespace pixelmill::test
