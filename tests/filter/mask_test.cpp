#include "filter/builtin/polygon.hpp"
#include "tests/filter/references.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <cmath>
#include <random>

namespace pixelmill::test {
namespace {

/// The area that a polygon which does not cross itself shares with a pixel, by clipping it to the pixel.
double shared_area(Polygon polygon, int x, int y) {
    for (const auto& [axis, limit, sign] : {std::tuple(&Corner::x, x, 1),
                                            {&Corner::x, x + 1, -1},
                                            {&Corner::y, y, 1},
                                            {&Corner::y, y + 1, -1}}) {
        Polygon kept;
        for (std::size_t i = 0; i < polygon.size(); ++i) {
            const Corner a = polygon[i];
            const Corner b = polygon[(i + 1) % polygon.size()];
            const double from = sign * (a.*axis - limit);
            const double to = sign * (b.*axis - limit);
            if (from >= 0)
                kept.push_back(a);
            if (from * to < 0)
                kept.push_back(
                    {std::lerp(a.x, b.x, from / (from - to)), std::lerp(a.y, b.y, from / (from - to))});
        }
        polygon = kept;
    }
    double twice = 0;
    for (std::size_t i = 0; i < polygon.size(); ++i) {
        const Corner next = polygon[(i + 1) % polygon.size()];
        twice += (polygon[i].x - x) * (next.y - y) - (next.x - x) * (polygon[i].y - y);
    }
    return std::abs(twice) / 2;
}

const std::string two_polygons =
    "mask polygon=0.1,0,0.6,0.2,0.3,0.4,0.5,1,0,0.7 polygon=0.7,0.1,1,0.9,0.999,0.9";

bool in_two_polygons(Size size, int x, int y) {
    for (Polygon polygon : {Polygon{{0.1, 0}, {0.6, 0.2}, {0.3, 0.4}, {0.5, 1}, {0, 0.7}},
                            Polygon{{0.7, 0.1}, {1, 0.9}, {0.999, 0.9}}}) {
        for (Corner& corner : polygon)
            corner = {corner.x * size.width, corner.y * size.height};
        if (shared_area(polygon, x, y) > 1e-12)
            return true;
    }
    return false;
}

} // namespace

TEST_CASE("a scan names exactly the pixels that a triangle reaches into") {
    std::mt19937 random(1);
    const Size size{13, 9};
    for (int round = 0; round < 200; ++round) {
        // Quarters of a pixel, so that many corners and edges lie on the lines between pixels.
        Polygon triangle(3);
        for (Corner& corner : triangle)
            corner = {random() % 53 / 4.0, random() % 37 / 4.0};
        std::vector<bool> named(size.area());
        scan_polygon(triangle, size, [&](int row, int first, int end) {
            std::fill_n(named.begin() + row * size.width + first, end - first, true);
        });
        std::vector<bool> reached;
        reached.reserve(std::ssize(named));
        for (int i = 0; i < std::ssize(named); ++i)
            reached.push_back(shared_area(triangle, i % size.width, i / size.width) > 1e-12);
        if (std::ranges::count(reached, true) > 0)
            REQUIRE(named == reached);
    }
}

TEST_CASE("a solid mask covers every pixel that a polygon touches, opaquely, and no other") {
    const auto masked = [](const Picture& in) {
        return paint(in.size, [&](int x, int y) {
            return in_two_polygons(in.size, x, y) ? Rgba{1, 0, 0, 1} : in.at(x, y);
        });
    };
    check_against({two_polygons + " color=#ff000010"}, masked, 0);
}

TEST_CASE("the middle of a star, and the overlap of two polygons, are covered") {
    const Picture white = flat({41, 41}, grey(1));
    CHECK(filtered({"mask polygon=0.5,0,0.8,1,0,0.4,1,0.4,0.2,1"}, white).at(20, 22) == grey(0));
    CHECK(filtered({"mask polygon=0,0,1,0,0.5,1 polygon=0.5,1,1,0,0,0"}, white).at(20, 10) == grey(0));
}

TEST_CASE("pixelated and blurred masks hold only coarse averages of cells") {
    const Size size{128, 64};
    const auto ramp = [](double x) { return 0.25 + x / 4; };
    // Cells of 32 pixels. The detail in each averages out, and its level is a little off a multiple of 1/16.
    const auto scene = [&](int stripe, double off) {
        return paint(size, [&](int x, int y) {
            return grey(ramp(std::floor(x / 32.0)) + (x < 96 ? off + ((x + y) / stripe % 2 ? 0.2 : -0.2) : 0),
                        0.2);
        });
    };
    for (const bool blurred : {false, true}) {
        const Picture expected = paint(size, [&](int x, int) {
            const double cell = blurred ? std::clamp((x + 0.5) / 32 - 0.5, 0.0, 2.0) : std::floor(x / 32.0);
            return x < 96 ? grey(ramp(cell)) : grey(1, 0.2);
        });
        const std::string filter = "mask polygon=0,0,0.75,0,0.75,1,0,1 cells=3 style=";
        for (const Picture& in : {scene(1, 0.02), scene(16, -0.02)})
            check_both_storages(filter + (blurred ? "blur" : "pixelate"), in, expected, 0.8);
    }
}

TEST_CASE("a small pixelated mask is one flat cell") {
    const Picture out =
        filtered({"mask polygon=0,0,0.25,0,0.25,0.25,0,0.25 style=pixelate cells=8"}, noise({64, 64}));
    check_close(paint({16, 16}, [&](int x, int y) { return out.at(x, y); }), flat({16, 16}, out.at(0, 0)), 0);
}

TEST_CASE("subsampled video shows nothing of a masked area, not even in its chroma") {
    const Scratch scratch;
    const auto masked_with = [&](const std::string& secret) {
        ffmpeg({"-f", "lavfi", "-i",
                "testsrc2=size=64x64,format=yuv444p,drawbox=17:17:14:14:" + secret + ":fill", "-frames:v",
                "1", "-sws_flags", "area", "-pix_fmt", "yuv420p", scratch / "in.y4m"});
        REQUIRE(pixelmill({"run", scratch / "in.y4m", "-o", scratch / "out.y4m", "--overwrite", "-f",
                           "mask polygon=0.27,0.27,0.48,0.27,0.48,0.48,0.27,0.48"})
                    .status == 0);
        return scratch.read("out.y4m");
    };
    CHECK((masked_with("red") == masked_with("blue")));
}

TEST_CASE("a mask covers the colour that has spread before it, from 4:1:1 or by turning upright") {
    struct Source {
        std::string pixels;
        std::string size;
        std::string rotation;
        std::string polygon; ///< Around the box, as the picture is shown.
    };
    const std::string square = "0.27,0.27,0.48,0.27,0.48,0.48,0.27,0.48";
    const Scratch scratch;
    for (const Source& source :
         {Source{"yuv411p", "64x64", "0", square},
          {"yuv410p", "64x64", "0", square},
          {"yuv422p", "64x64", "90", "0.27,0.52,0.48,0.52,0.48,0.73,0.27,0.73"},
          {"yuv420p", "64x64", "90", "0.27,0.52,0.48,0.52,0.48,0.73,0.27,0.73"},
          {"yuv420p", "65x65", "180", "0.524,0.524,0.738,0.524,0.738,0.738,0.524,0.738"}}) {
        const auto masked_with = [&](const std::string& secret) {
            ffmpeg(
                {"-f", "lavfi", "-i",
                 fmt::format("color=gray:size=80x80,format=yuv444p,crop={}:0:0,drawbox=17:17:14:14:{}:fill",
                             source.size.substr(0, 2) + ':' + source.size.substr(3), secret),
                 "-frames:v", "1", "-sws_flags", "neighbor", "-pix_fmt", source.pixels, "-c:v", "ffv1",
                 scratch / "plain.mov"});
            // FFmpeg 6 has replaced the tag by an option.
            if (run({"ffmpeg", "-y", "-display_rotation", source.rotation, "-i", scratch / "plain.mov", "-c",
                     "copy", scratch / "in.mov"})
                    .status != 0)
                ffmpeg({"-i", scratch / "plain.mov", "-c", "copy", "-metadata:s:v",
                        "rotate=" + source.rotation, scratch / "in.mov"});
            REQUIRE(pixelmill({"run", scratch / "in.mov", "-o", scratch / "out.y4m", "--overwrite", "-f",
                               "mask polygon=" + source.polygon})
                        .status == 0);
            return scratch.read("out.y4m");
        };
        INFO(source.pixels << " at " << source.size << ", turned by " << source.rotation);
        CHECK((masked_with("red") == masked_with("blue")));
    }
}

TEST_CASE("a mask that would hide nothing, or the wrong place, is refused") {
    CHECK_THROWS_WITH(result_of("mask"), Contains("polygon"));
    for (const std::string corners : {"''", "0,0,1,1", "0,0,1,0,1,1,0"})
        CHECK_THROWS_WITH(result_of("mask polygon=" + corners), Contains("three or more corners"));
    CHECK_THROWS_WITH(result_of("mask polygon=0,0,0.5,0.5,1,1"), Contains("one line"));
    CHECK_THROWS_WITH(result_of("mask polygon=0,0,640,0,640,360"), Contains("range"));
}

} // namespace pixelmill::test
