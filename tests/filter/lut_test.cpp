#include "core/error.hpp"
#include "filter/builtin/cube_file.hpp"
#include "tests/filter/harness.hpp"
#include "tests/filter/mutations.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <fmt/ranges.h>

namespace pixelmill::test {
namespace {

using Rgb = std::array<double, 3>;

std::string lines_of(const std::vector<Rgb>& points) {
    std::string text;
    for (const Rgb& point : points)
        text += fmt::format("{:.8f}\n", fmt::join(point, " "));
    return text;
}

std::vector<Rgb> random_points(int count, double low, double high, unsigned seed) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> value(low, high);
    std::vector<Rgb> points(count);
    std::ranges::generate(points, [&] { return Rgb{value(random), value(random), value(random)}; });
    return points;
}

/// Walks from the cell's first corner along the axes, largest fraction first.
Rgba tetrahedral(const std::vector<Rgb>& points, int size, Rgba p) {
    std::array<std::pair<double, int>, 3> axes;
    int index = 0;
    for (int channel = 0, stride = 1; channel < 3; ++channel, stride *= size) {
        const int cell = std::min(size - 2, static_cast<int>(p[channel] * (size - 1)));
        axes[channel] = {p[channel] * (size - 1) - cell, stride};
        index += cell * stride;
    }
    std::ranges::sort(axes, std::greater());
    std::ranges::copy(points[index], p.begin());
    for (const auto& [fraction, stride] : axes) {
        for (int channel = 0; channel < 3; ++channel)
            p[channel] += fraction * (points[index + stride][channel] - points[index][channel]);
        index += stride;
    }
    return p;
}

std::string identity_cube() {
    std::vector<Rgb> corners(8);
    for (int i = 0; i < 8; ++i)
        corners[i] = {1.0 * (i & 1), 1.0 * (i >> 1 & 1), 1.0 * (i >> 2)};
    return lines_of(corners);
}

double grey_through(const std::string& cube) {
    const Scratch scratch;
    const Picture grey = paint({1, 1}, [](int, int) {
        return Rgba{128.0 / 255, 128.0 / 255, 128.0 / 255, 1};
    });
    return 255 * filtered({"lut file=" + scratch.write("look.cube", cube)}, grey).pixels[0][1];
}

} // namespace

TEST_CASE("a 3D table is interpolated in tetrahedra, also with values beyond the unit range") {
    const Scratch scratch;
    for (const double beyond : {0.0, 2.0}) {
        const auto points = random_points(5 * 5 * 5, -beyond, 1 + beyond, 3);
        const auto reference = [&](const Picture& in) {
            return paint(in.size, [&](int x, int y) { return tetrahedral(points, 5, in.at(x, y)); });
        };
        const std::string filter =
            "lut file=" + scratch.write("look.cube", "LUT_3D_SIZE 5\n" + lines_of(points));
        check_against({filter}, reference, 0.65);
        check_close(filtered({filter}, noise({33, 3}), {.depth = 16}), reference(noise({33, 3})), 0.01);
    }
}

TEST_CASE("a 1D table is interpolated for each channel") {
    const Scratch scratch;
    const auto points = random_points(7, 0, 1, 4);
    const auto reference = [&](const Picture& in) {
        return paint(in.size, [&](int x, int y) {
            Rgba p = in.at(x, y);
            for (int c = 0; c < 3; ++c) {
                const int cell = std::min(5, static_cast<int>(p[c] * 6));
                p[c] = (p[c] + std::lerp(points[cell][c], points[cell + 1][c], p[c] * 6 - cell)) / 2;
            }
            return p;
        });
    };
    check_against({"lut strength=0.5 file=" + scratch.write("a.cube", "LUT_1D_SIZE 7\n" + lines_of(points))},
                  reference, 0.51);
}

TEST_CASE("each spelling of the input range, and a shaper, halve grey") {
    CHECK(grey_through("LUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 2 2 2\n" + identity_cube()) ==
          Approx(64));
    CHECK(grey_through("LUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0.0 2.0\n" + identity_cube()) == Approx(64));
    CHECK(grey_through("LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 0 2\n0 0 0\n1 1 1\n") == Approx(64));
    CHECK(grey_through("LUT_1D_SIZE 2\nLUT_3D_SIZE 2\n0 0 0\n.5 .5 .5\n" + identity_cube()) == Approx(64));
}

TEST_CASE("a table saved on Windows reads as a clean one") {
    std::string text =
        "\xef\xbb\xbf# Gr\xfcn\nTITLE \"A # look\"\n\n\tLUT_3D_SIZE\t2 # two\n" + identity_cube() + "\n";
    for (std::size_t at = 0; (at = text.find('\n', at)) != std::string::npos; at += 2)
        text.insert(at, "\r");
    CHECK(grey_through(text) == Approx(128));
}

TEST_CASE("a wrong table is refused at its line") {
    const auto parse = [](std::string_view text) { return CubeFile::parse(text, "a.cube"); };
    CHECK_THROWS_WITH(parse("LUT_3D_SIZE 257\n"), Contains("a.cube:1") && Contains("256"));
    CHECK_THROWS_WITH(parse("LUT_3D_SIZE 2\n0 0 0\n0 0\n"), Contains("a.cube:3") && Contains("3 numbers"));
    CHECK_THROWS_WITH(parse("LUT_3D_SIZE 2\n0 0 0\n"), Contains("1 of its 8"));
    CHECK_THROWS_WITH(parse("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n1 1 1"), Contains("more points"));
    CHECK_THROWS_WITH(parse("LUT_1D_SIZE 2\nDOMAIN_MAX 0 1 1\n0 0 0\n1 1 1"), Contains("range"));
    CHECK_THROWS_WITH(parse(""), Contains("LUT_3D_SIZE"));
}

TEST_CASE("any text is either a whole table or refused", "[fuzz]") {
    const std::string sample =
        "TITLE \"x\"\nLUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE -1 2\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\n"
        "0 0 0\n1e0 1 +1\n" +
        identity_cube();
    for_mutations({sample}, [](const std::string& text) {
        const CubeFile file = CubeFile::parse(text, "a.cube");
        return std::ssize(file.curves.points) == file.curves.size &&
               std::ssize(file.cube.points) == file.cube.size * file.cube.size * file.cube.size;
    });
}

} // namespace pixelmill::test
