// Filters in the short form that are written for one pixel.
#include "filter/parse/filter_file.hpp"
#include "filter/run/runner.hpp"
#include "tests/filter/scalar_comparison.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill::test {
namespace {

using ScalarRule = std::function<Rgba(const Picture& in, int x, int y)>;

/// Checks a filter after `invert`, with which it may share a pass.
void check_scalar_filter(const std::string& filter, const ScalarRule& rule, const std::vector<Way>& ways) {
    for (const Way& way : ways) {
        for (const Size size : {Size{1, 1}, Size{37, 3}}) {
            INFO(way.name());
            const Picture original = noise(size);
            const Picture inverted = paint(size, [&](int x, int y) {
                const auto [r, g, b, a] = original.at(x, y);
                return Rgba{1 - r, 1 - g, 1 - b, a};
            });
            check_close(filtered({"invert", filter}, original, way),
                        paint(size, [&](int x, int y) { return rule(inverted, x, y); }), 0.51);
        }
    }
}

} // namespace

TEST_CASE("the short form takes `if`, loops and plain numbers on a CPU too") {
    const Scratch scratch;
    const std::string filter = scratch.write("k.cl", R"(//! param swap bool yes
        float blend(float level, __constant float *steps) {
            int n = 0;
            while (n < 3 && level > steps[n])
                n++;
            return n / 4.0f;
        }
        Pixel k(Pixel p, Place at, __constant float *steps, lane limit, bool swap) {
            if (p.g > limit)
                return rgba(blend(p.r, steps), at.x / 255.0f, at.y / 255.0f, p.a);
            const float3 colour = (float3)(p.r, p.g, p.b);
            return plain((float4)(swap ? colour.zyx : colour, 1.0f));
        })") + " steps=0.25,0.5,0.75 limit=0.5";
    check_scalar_filter(filter,
                        [](const Picture& in, int x, int y) {
                            const auto [r, g, b, a] = in.at(x, y);
                            return g > 0.5 ? Rgba{std::max(0.0, std::ceil(4 * r - 1e-6) - 1) / 4, x / 255.0,
                                                  y / 255.0, a}
                                           : Rgba{b, g, r, 1};
                        },
                        {both_storages.begin(), both_storages.end()});
    if (can_vectorise())
        CHECK(vectorisation_of(filter) == "vectorised");
}

TEST_CASE("a short filter that reads single pixels gets the same ones on every device") {
    const Scratch scratch;
    const std::string filter = scratch.write("k.cl", R"(Pixel k(Picture source, Place at) {
        return rgba(load(source, size_of(source).x - 1 - at.x, at.y).r, load(source, 2, 1).g,
                    load(source, at.x + 1, at.y - 1).b, fetch(source, at.y, at.x / 16).a);
    })");
    check_scalar_filter(filter,
                        [](const Picture& in, int x, int y) {
                            return Rgba{in.at(in.size.width - 1 - x, y)[0], in.at(2, 1)[1],
                                        in.at(x + 1, y - 1)[2], in.at(y, x / 16)[3]};
                        },
                        {{StorageChoice::buffer, 8}, {StorageChoice::buffer, 16}});
    if (can_vectorise())
        CHECK(vectorisation_of(filter) == "vectorised");
}

TEST_CASE("a short filter that cannot be vectorised takes one pixel at a time, and says why") {
    const Scratch scratch;
    const std::string filter =
        scratch.write("k.cl", "Pixel k(Pixel p) {\nif (p.r > 0.5f) goto done;\np.g = 0; done: return p; }");
    check_scalar_filter(filter,
                        [](const Picture& in, int x, int y) {
                            const auto [r, g, b, a] = in.at(x, y);
                            return Rgba{r, r > 0.5 ? g : 0, b, a};
                        },
                        {{StorageChoice::buffer}});
    if (can_vectorise())
        CHECK_THAT(vectorisation_of(filter), Contains("k.cl:2: it uses goto"));
}

TEST_CASE("a slip in a short filter with `if` is the only error") {
    const Scratch scratch;
    const std::string filter =
        scratch.write("k.cl", "Pixel k(Pixel p) { if (p.r > 0.5f)\np.g = gain; return p; }");
    CHECK_THROWS_WITH(filtered({filter}, noise({1, 1})), Contains("k.cl:2:7:") && !Contains("k.cl:1:"));
}

TEST_CASE("a short filter that is right on lanes runs on them as it is written") {
    const auto [body, scalar] = GENERATE(table<const char*, bool>({
        {"return blend(load(s, at.x - 1, at.y), tap(s, 1 + at.x), to_lane(columns(at)) > 9 ? 0.0f : "
         "(lane)1);",
         false},
        {"Pixel p = plain(0); for (int x = at.x - 2; x <= at.x + 2; x++) p = blend(p, tap(s, x), x - at.x); "
         "return p;",
         false},
        {"return reversed(load(s, at.width - LANES - at.x, at.y));", false},
        {"return blend(tap(s, at.x), tap(s, 0), 0.5f);", true},
        {"const int x = at.x + 1; if (x < 9) return plain(0); return tap(s, x);", true},
        {"const float x = at.x; return plain(x);", true},
        {"Pixel p = tap(s, at.x); p.r *= at.x; return p;", true},
    }));
    INFO(body);
    const std::string code =
        "Pixel tap(Picture s, int x) { return load(s, x, 0); }\nPixel k(Picture s, Place at) {";
    const FilterFile file(SourceText::from_text("k.cl", code + body + '}'), false);
    CHECK(file.scalar_style() == scalar);
}

} // namespace pixelmill::test
