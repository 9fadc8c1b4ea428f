#include "tests/filter/references.hpp"
#include "tests/support/test.hpp"

#include <fmt/ranges.h>

#include <cmath>

namespace pixelmill::test {
namespace {

Picture convolved(const Picture& in, const std::vector<double>& weights, double divisor, double bias = 0) {
    const int side = static_cast<int>(std::lround(std::sqrt(weights.size())));
    return paint(in.size, [&](int x, int y) {
        Rgba sum = grey(bias, in.at(x, y)[3]);
        for (int i = 0; i < side * side; ++i)
            for (int c = 0; c < 3; ++c)
                sum[c] += weights[i] / divisor * in.at(x + i % side - side / 2, y + i / side - side / 2)[c];
        return sum;
    });
}

Picture sobel(const Picture& in) {
    const Picture across = convolved(in, {-1, 0, 1, -2, 0, 2, -1, 0, 1}, 1);
    const Picture down = convolved(in, {-1, -2, -1, 0, 0, 0, 1, 2, 1}, 1);
    return paint(in.size, [&](int x, int y) {
        return grey(0.3 * std::hypot(luma_of(across.at(x, y)), luma_of(down.at(x, y))), in.at(x, y)[3]);
    });
}

Picture medians(const Picture& in, int radius) {
    return paint(in.size, [&](int x, int y) {
        Rgba p = in.at(x, y);
        for (int c = 0; c < 3; ++c) {
            std::vector<double> values;
            for (int dy = -radius; dy <= radius; ++dy)
                for (int dx = -radius; dx <= radius; ++dx)
                    values.push_back(in.at(x + dx, y + dy)[c]);
            std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
            p[c] = values[values.size() / 2];
        }
        return p;
    });
}

} // namespace

TEST_CASE("convolve takes any odd square, row by row") {
    const std::vector<double> lopsided{1, 2, 0, 0, 3, -1, 4, 0, 1};
    std::vector<double> wide(49);
    wide[2] = 0.3, wide[27] = -0.1, wide[42] = -0.2;
    const auto filter = [](const auto& weights, const char* more) {
        return fmt::format("convolve weights={} {}", fmt::join(weights, ","), more);
    };
    check_against(
        {filter(lopsided, "")}, [&](const Picture& in) { return convolved(in, lopsided, 10); }, 0.51);
    check_against(
        {filter(wide, "bias=0.5")}, [&](const Picture& in) { return convolved(in, wide, 1, 0.5); }, 0.51);
    check_against(
        {"convolve weights=3 divisor=4"}, [](const Picture& in) { return convolved(in, {3}, 4); }, 0.51);
    check_against(
        {"convolve weights=0"}, [](const Picture& in) { return convolved(in, {0}, 1); }, 0);
}

TEST_CASE("convolve refuses weights that are no odd square") {
    for (const std::string weights : {"1,2,3,4", "1,2,3", "''"})
        CHECK_THROWS_WITH(result_of("convolve weights=" + weights), Contains("odd square"));
}

TEST_CASE("edges is the size of the Sobel gradient") {
    check_against({"edges gain=0.3"}, sobel, 0.51);
}

TEST_CASE("median is exact at every radius") {
    for (const int radius : {1, 2})
        check_against(
            {"median radius=" + std::to_string(radius)},
            [&](const Picture& in) { return medians(in, radius); }, 0);
    const Picture in = noise({37, 13});
    for (const int radius : {3, 5})
        check_both_storages("median radius=" + std::to_string(radius), in, medians(in, radius), 0);
}

} // namespace pixelmill::test
