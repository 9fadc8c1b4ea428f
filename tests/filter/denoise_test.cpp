#include "tests/filter/references.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill::test {
namespace {

/// Y, Cb and Cr in levels of 255, rounded as a picture of this depth stores them.
Picture to_ycbcr(const Picture& in, int depth) {
    const double steps = depth == 8 ? 1 : 257;
    const auto stored = [&](double level) { return std::round(level * steps) / steps; };
    return paint(in.size, [&](int x, int y) {
        const Rgba& p = in.at(x, y);
        return Rgba{stored(16 + 219 * luma_of(p)), stored(128 + 224 * (p[2] - luma_of(p)) / 1.8556),
                    stored(128 + 224 * (p[0] - luma_of(p)) / 1.5748), p[3]};
    });
}

Picture from_ycbcr(const Picture& in) {
    return paint(in.size, [&](int x, int y) {
        const auto [level, cb, cr, alpha] = in.at(x, y);
        const double luma = (level - 16) / 219;
        const double r = luma + (cr - 128) / 224 * 1.5748;
        const double b = luma + (cb - 128) / 224 * 1.8556;
        return Rgba{r, (luma - 0.2126 * r - 0.0722 * b) / 0.7152, b, alpha};
    });
}

/// Two areas and the edge between them, under noise.
Picture noisy_edge(Size size, int edge, unsigned seed) {
    const Picture grain = noise(size, seed);
    return paint(size, [&](int x, int y) {
        Rgba p = grain.at(x, y);
        for (int c = 0; c < 3; ++c)
            p[c] = (std::round(24 * p[c]) + (x + y < edge ? 60 + 30 * c : 170 - 20 * c)) / 255;
        return p;
    });
}

double squared(double value) {
    return value * value;
}

double chroma_distance(const Rgba& a, const Rgba& b) {
    return squared(a[1] - b[1]) + squared(a[2] - b[2]);
}

Rgba non_local_mean(const Picture& in, int x, int y, double sigma, int patch, int search) {
    Rgba sum{};
    Rgba total{};
    for (int i = 0; i < search * search; ++i) {
        const int u = x + i % search - search / 2;
        const int v = y + i / search - search / 2;
        double distance = 0;
        for (int dy = -patch / 2; dy <= patch / 2; ++dy)
            for (int dx = -patch / 2; dx <= patch / 2; ++dx)
                distance += squared((in.at(x + dx, y + dy)[0] - in.at(u + dx, v + dy)[0]) / sigma / patch);
        const double tint = chroma_distance(in.at(x, y), in.at(u, v)) / squared(sigma);
        for (int c = 0; c < 3; ++c) {
            const double weight = c == 0 ? std::pow(std::clamp(1.25 - distance / 5.2, 0.0, 1.0), 4)
                                         : std::clamp(1.3 - distance / 27 - tint / 40, 0.0, 1.0);
            sum[c] += weight * in.at(u, v)[c];
            total[c] += weight;
        }
    }
    return {sum[0] / total[0], sum[1] / total[1], sum[2] / total[2], in.at(x, y)[3]};
}

Rgba mean_of_similar(const Picture& in, int x, int y, double sigma) {
    using Offsets = std::vector<std::pair<int, int>>;
    const Rgba& own = in.at(x, y);
    Rgba sum = own;
    Rgba total{1, 1, 1};
    const auto add = [&](int c, const Offsets& offsets, double limit) {
        for (const auto& [dx, dy] : offsets) {
            const Rgba& p = in.at(x + dx, y + dy);
            const double distance = c == 0 ? squared(p[0] - own[0]) : chroma_distance(p, own);
            const double weight = std::max(1 - distance / squared(limit * sigma), 0.0);
            sum[c] += weight * p[c];
            total[c] += weight;
        }
    };
    const Offsets far{{2, -1}, {-2, 1}, {1, 2}, {-1, -2}};
    add(0, {{1, 0}, {-1, 0}, {0, 1}, {0, -1}}, 4.5);
    add(0, far, 4);
    add(1, far, 6.5);
    add(2, far, 6.5);
    return {sum[0] / total[0], sum[1] / total[1], sum[2] / total[2], own[3]};
}

Rgba mean_over_time(const Picture& now, const Picture& before, int x, int y, double sigma) {
    const auto change = [&](int dx, int dy) {
        return now.at(x + dx, y + dy)[0] - before.at(x + dx, y + dy)[0];
    };
    const double drift = change(0, 0) + change(1, 0) + change(-1, 0) + change(0, 1) + change(0, -1);
    const Rgba& old = before.at(x, y);
    Rgba p = mean_of_similar(now, x, y, sigma);
    const double most = std::max({0.2 * std::abs(drift), 0.2 * std::abs(change(0, 0)),
                                  0.7 * std::abs(p[1] - old[1]), 0.7 * std::abs(p[2] - old[2])});
    const double moving = std::clamp(0.8 * most / sigma - 0.25, 0.0, 1.0);
    p[0] = std::lerp(now.at(x, y)[0], p[0], 0.9 + 0.1 * moving);
    for (int c = 0; c < 3; ++c) {
        const double share = c == 0 ? 0.22 + 0.78 * moving : 0.2 + 0.8 * moving * moving;
        const double gap = std::abs(p[c] - old[c]);
        p[c] = old[c] + std::copysign(std::max(gap * share, std::min(gap, 0.6)), p[c] - old[c]);
    }
    return p;
}

double psnr_between(const std::string& a, const std::string& b) {
    REQUIRE(a.size() == b.size());
    double error = 0;
    for (std::size_t i = 0; i < a.size(); ++i)
        error += squared(static_cast<std::uint8_t>(a[i]) - static_cast<std::uint8_t>(b[i]));
    return 10 * std::log10(255.0 * 255 * a.size() / error);
}

/// Rounding chroma to 8 bits moves blue by up to a level, and rounding luma by a half.
double ycbcr_tolerance(const Way& way) {
    return way.depth == 8 ? 2.3 : 0.1;
}

} // namespace

TEST_CASE("denoise is a non-local mean") {
    for (const auto& [patch, search, size] :
         {std::tuple(3, 3, Size{1, 1}), {3, 5, {67, 35}}, {5, 7, {35, 19}}, {7, 15, {17, 5}}}) {
        const Picture in = noisy_edge(size, size.width / 2, 1);
        for (const Way& way : {Way{StorageChoice::buffer, 8}, Way{StorageChoice::buffer, 16}, all_ways[3]}) {
            INFO(way.name() << ", search " << search);
            const Picture stored = to_ycbcr(in, way.depth);
            const Picture expected = paint(size, [&, patch = patch, search = search](int x, int y) {
                return non_local_mean(stored, x, y, 6.05, patch, search);
            });
            check_close(
                filtered({fmt::format("denoise strength=6 patch={} search={}", patch, search)}, in, way),
                from_ycbcr(expected), ycbcr_tolerance(way));
        }
    }
}

TEST_CASE("tdenoise follows its reference through stillness and motion") {
    const Size size{35, 9};
    const std::vector frames{noisy_edge(size, 10, 1), noisy_edge(size, 10, 2), noisy_edge(size, 25, 3)};
    for (const Way& way : {Way{StorageChoice::buffer, 16}, all_ways[3]}) {
        const std::vector<Picture> results = filtered({"tdenoise strength=6"}, frames, way);
        Picture before = to_ycbcr(frames[0], way.depth);
        for (std::size_t i = 0; i < frames.size(); ++i) {
            const Picture now = to_ycbcr(frames[i], way.depth);
            before = paint(size, [&](int x, int y) { return mean_over_time(now, before, x, y, 6.01); });
            check_close(results[i], from_ycbcr(before), ycbcr_tolerance(way));
        }
    }
}

TEST_CASE("tdenoise leaves no ghost, even of a faint change") {
    std::vector<Picture> frames(9, flat({4, 4}, grey(105 / 255.0)));
    frames[0] = flat({4, 4}, grey(GENERATE(100, 110) / 255.0));
    check_close(filtered({"tdenoise strength=20"}, frames).back(), frames.back(), 0);
}

TEST_CASE("the denoisers come within 0.5 dB of nlmeans and hqdn3d") {
    const auto [ours, theirs, frames] =
        GENERATE(std::tuple("denoise strength=7 patch=7 search=15", "nlmeans=6:7:7:15:15", "2"),
                 std::tuple("tdenoise strength=7", "hqdn3d=14:20:18:27", "20"));
    const Scratch scratch;
    ffmpeg({"-f", "lavfi", "-i", "mandelbrot=size=256x144:start_scale=0.5", "-frames:v", frames, "-pix_fmt",
            "yuv420p", scratch / "clean.y4m"});
    ffmpeg({"-i", scratch / "clean.y4m", "-vf", "noise=alls=12:allf=t", scratch / "noisy.y4m"});
    REQUIRE(pixelmill({"run", scratch / "noisy.y4m", "-o", scratch / "ours.y4m", "-f", ours}).status == 0);

    const auto samples = [&](const char* name, const char* graph = "null") {
        return ffmpeg({"-i", scratch / name, "-vf", graph, "-f", "rawvideo", "-"});
    };
    const std::string clean = samples("clean.y4m");
    const double reached = psnr_between(samples("ours.y4m"), clean);
    CHECK(reached > psnr_between(samples("noisy.y4m"), clean) + 3);
    CHECK(reached > psnr_between(samples("noisy.y4m", theirs), clean) - 0.5);
}

} // namespace pixelmill::test
