#include "filter/run/runner.hpp"
#include "tests/filter/references.hpp"
#include "tests/support/test.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill::test {
namespace {

/// A bright bar that moves with each field, in front of fine stripes.
Picture two_fields(Size size, int frame, bool top_first) {
    return paint(size, [&](int x, int y) {
        const int field = 2 * frame + (y % 2 == (top_first ? 0 : 1) ? 0 : 1);
        return grey(x >= 3 * field && x < 3 * field + 8 ? 0.8 : x >= 40 ? 0.2 * (y % 2) : 0.2);
    });
}

} // namespace

TEST_CASE("motion shows the change since the frame before") {
    const std::vector frames{noise({33, 5}, 1), noise({33, 5}, 2), noise({33, 5}, 3)};
    for (const std::string show : {"difference", "mask", "highlight"}) {
        for (const Way& way : all_ways) {
            const auto results =
                filtered({"motion threshold=0.4 gain=2 color=blue show=" + show}, frames, way);
            for (int i = 0; i < 3; ++i) {
                const Picture expected = paint(frames[0].size, [&](int x, int y) {
                    const Rgba& now = frames[i].at(x, y);
                    Rgba change = now;
                    for (int c = 0; c < 3; ++c)
                        change[c] = 2 * std::abs(now[c] - frames[std::max(i - 1, 0)].at(x, y)[c]);
                    if (std::max({change[0], change[1], change[2]}) < 0.801)
                        return show == "highlight" ? now : grey(0, now[3]);
                    return show == "highlight" ? Rgba{0, 0, 1, now[3]}
                           : show == "mask"    ? grey(1, now[3])
                                               : change;
                });
                check_close(results[i], expected, 0.01);
            }
        }
    }
}

TEST_CASE("deinterlace follows a slanted edge") {
    const Picture edge =
        paint({40, 24}, [](int x, int y) { return grey(0.5 + 0.4 * std::tanh(0.4 * (x - 2 * y))); });
    const auto error_of = [&](const Picture& picture) {
        double sum = 0;
        for (int y = 4; y < 20; ++y)
            for (int x = 0; x < 40; ++x)
                sum += std::pow(picture.at(x, y)[0] - edge.at(x, y)[0], 2);
        return sum;
    };
    const Picture mean_of_rows = paint(edge.size, [&](int x, int y) {
        return y % 2 == 0 ? edge.at(x, y) : grey((edge.at(x, y - 1)[0] + edge.at(x, y + 1)[0]) / 2);
    });
    for (const Way& way : both_storages)
        CHECK(error_of(filtered({"deinterlace order=top"}, edge, way)) < error_of(mean_of_rows) / 4);
}

TEST_CASE("at the rate of fields, deinterlace gives the frames of the lower rate and one between each two") {
    const std::vector frames{noise({41, 24}, 1), noise({41, 24}, 2), noise({41, 24}, 3)};
    for (const Way& way : both_storages) {
        std::vector<Frame> input;
        std::ranges::transform(frames, std::back_inserter(input),
                               [](const Picture& each) { return to_frame(each); });
        const PlanRequest request =
            request_for(input[0].format, {"deinterlace order=top rate=field"}, pixels::rgba8);
        std::vector<Picture> fields;
        std::ranges::transform(apply(engine(way.storage), request, input), std::back_inserter(fields),
                               from_frame);
        REQUIRE(fields.size() == 6);
        check_close(fields[2], filtered({"deinterlace order=top"}, frames, way)[1], 1);
        for (int n = 0; n < 6; ++n)
            CHECK(fields[n].at(7, 10 + n % 2) == frames[n / 2].at(7, 10 + n % 2));
    }
}

TEST_CASE("deinterlace leaves no comb in any frame or row, and keeps still detail") {
    const Size size{45, GENERATE(10, 11)};
    const bool top_first = GENERATE(true, false);
    const std::vector frames{two_fields(size, 0, top_first), two_fields(size, 1, top_first),
                             two_fields(size, 2, top_first)};
    const auto results =
        filtered({top_first ? "deinterlace order=top" : "deinterlace order=bottom"}, frames, {.depth = 16});
    for (int i = 0; i < 3; ++i) {
        // The first frame has none before it to show what is still.
        const auto expected = [&](int x, int y) {
            return frames[i].at(x, x >= 40 && i > 0 ? y : top_first ? 0 : 1);
        };
        check_close(results[i], paint(size, expected), 0.5);
    }
}

TEST_CASE("deinterlace makes interlaced video progressive, and leaves other video alone") {
    const VideoFormat interlaced{
        .size = {8, 8}, .pixels = pixels::rgba8, .field_order = FieldOrder::bottom_first};
    CHECK(result_of("deinterlace", interlaced).field_order == FieldOrder::progressive);
    check_against({"deinterlace"}, std::identity(), 0);
}

} // namespace pixelmill::test
