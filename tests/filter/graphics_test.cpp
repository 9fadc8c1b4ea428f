#include "filter/builtin/text_template.hpp"
#include "filter/run/runner.hpp"
#include "tests/filter/references.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill::test {
namespace {

using namespace std::chrono_literals;

std::string save_png(const Scratch& scratch, const Picture& picture) {
    ffmpeg({"-f", "rawvideo", "-pix_fmt", "rgba", "-s",
            fmt::format("{}x{}", picture.size.width, picture.size.height), "-i",
            scratch.write("logo.rgba", rgba_bytes(picture)), scratch / "logo.png"});
    return scratch / "logo.png";
}

Picture laid_over(const Picture& top, const Picture& bottom, int left, int first_row, double opacity = 1) {
    return paint(bottom.size, [&](int x, int y) {
        if (x < left || x >= left + top.size.width || y < first_row || y >= first_row + top.size.height)
            return bottom.at(x, y);
        Rgba p = top.at(x - left, y - first_row);
        p[3] *= opacity;
        return composite(p, bottom.at(x, y));
    });
}

} // namespace

TEST_CASE("overlay composites at its anchor, also partly outside the frame") {
    const Scratch scratch;
    const Picture logo = noise({21, 6}, 7);
    const std::string filter = fmt::format("overlay file='{}' ", save_png(scratch, logo));
    check_against(
        {filter + "x=-3 y=1"}, [&](const Picture& in) { return laid_over(logo, in, -3, 1); }, 0.51);

    const Picture in = noise({71, 20});
    check_both_storages(filter + "anchor=bottom-right x=5 y=2 opacity=0.5", in,
                        laid_over(logo, in, 45, 12, 0.5), 0.51);
    check_both_storages(filter + "anchor=centre", in, laid_over(logo, in, 25, 7), 0.51);
}

TEST_CASE("overlay shrinks by averaging, and transparent pixels lend no colour") {
    const Scratch scratch;
    const Picture logo = paint({60, 12}, [](int x, int) {
        return x % 3 ? Rgba{0, 1, 0, 0} : Rgba{1, 0, 0, 1};
    });
    const Picture in = flat({40, 10}, grey(0));
    check_both_storages(fmt::format("overlay file='{}' scale=0.5", save_png(scratch, logo)), in,
                        laid_over(flat({20, 4}, {1, 0, 0, 1 / 3.0}), in, 0, 0), 0.51);
}

TEST_CASE("text sets its glyphs in a box") {
    const std::string filter = "text text='Ö Ω 7' size=24 font='DejaVu Sans' ";
    // The letters' cover, from white on black. The font's advances and line height give the box's size.
    const Size box{19 + 8 + 18 + 8 + 15 + 2 * 6, 29 + 2 * 2};
    const Picture cover = filtered({filter + "x=0 y=0 background=black"}, flat(box, grey(0)));
    const Picture label = paint(box, [&](int x, int y) {
        return composite({1, 1, 0, cover.at(x, y)[0]}, {0, 0, 1, 0.6});
    });
    CHECK(std::ranges::count(label.pixels, Rgba{1, 1, 0, 1}) > 30);

    const std::string coloured = filter + "color=yellow background=#0000ff99 ";
    constexpr double levels = 1.51; // A label has 8 bits.
    check_against(
        {coloured + "x=-5 y=-9"}, [&](const Picture& in) { return laid_over(label, in, -5, -9); }, levels);
    const Picture in = noise({150, 50});
    check_both_storages(coloured + "anchor=bottom-right", in,
                        laid_over(label, in, 142 - box.width, 42 - box.height), levels);
    check_both_storages(coloured + "x=5000 y=-5000", in, in, 0);
}

TEST_CASE("text shows the play time of a file and the wall clock of a live stream") {
    const auto drawn = [](const std::string& filter, bool live) {
        std::vector frames(2, to_frame(flat({160, 30}, grey(0))));
        frames[1].properties = {.time = 3725s,
                                .decoded_at = std::chrono::system_clock::time_point(1'000'000'000s)};
        PlanRequest request = request_for(frames[0].format, {filter}, pixels::rgba8);
        request.live = live;
        return rgba_bytes(from_frame(apply(engine(StorageChoice::buffer), request, frames)[1]));
    };
    const FrameProperties properties{.decoded_at = std::chrono::system_clock::time_point(1'000'000'000s)};
    const std::string now =
        TextTemplate{.pattern = "%F %T", .clock = TextTemplate::Clock::wall}.for_frame(properties);
    CHECK(now.starts_with("2001-09-0"));
    CHECK((drawn("text", true) == drawn("text text='" + now + "'", false)));
    CHECK((drawn("text", false) == drawn("text text=01:02:05", false)));
    CHECK((drawn("text", false) != drawn("text text=01:02:06", false)));
}

TEST_CASE("a caption fills in its fields, and the stream's name stays text") {
    const TextTemplate text_template{.pattern = "{name}: %T.{ms} #{frame} 5%%%n{other}",
                                     .name = "%Y {ms} {name}"};
    CHECK(text_template.for_frame({.time = 61040ms, .index = 7}) ==
          "%Y {ms} {name}: 00:01:01.040 #7 5%\n{other}");
}

TEST_CASE("text that cannot be drawn is refused before the first frame") {
    const Scratch scratch;
    CHECK_THROWS_WITH(result_of("text text=caf\xe9"), Contains("UTF-8"));
    CHECK_THROWS_WITH(result_of("text text=%9999Y"), Contains("longer than"));
    CHECK_THROWS_WITH(result_of("text font_file=" + scratch.write("font.ttf", "no font")),
                      Contains("font.ttf"));
}

} // namespace pixelmill::test
