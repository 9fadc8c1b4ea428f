#include "core/text.hpp"
#include "filter/parse/shell_words.hpp"
#include "tests/filter/references.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/test.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace pixelmill::test {
namespace {

/// White letters in a blue box, on black.
Picture written(const std::string& text, const std::string& more = "") {
    return filtered(
        {"text size=24 background=blue font='DejaVu Sans' text=" + shell_quoted(text) + " " + more},
        flat({321, 41}, grey(0)));
}

/// Whether the two differ at most in the edges of their letters.
bool look_alike(const std::string& one, const std::string& other) {
    return std::ranges::equal(written(one).pixels, written(other).pixels,
                              [](const Rgba& a, const Rgba& b) { return std::abs(a[0] - b[0]) < 0.5; });
}

/// Of the box, without its margins.
long text_width(const std::string& text) {
    const Picture picture = written(text, "y=0");
    return std::count(picture.pixels.begin(), picture.pixels.begin() + picture.size.width, Rgba{0, 0, 1, 1}) -
           12;
}

} // namespace

TEST_CASE("Arabic letters are joined, and run from right to left") {
    // Seen, lam, alef and meem, against their joined forms. U+202D forces the order in which they are
    // written.
    CHECK(look_alike("\u0633\u0644\u0627\u0645", "\u202d\ufee1\ufefc\ufeb3\u202c"));
}

TEST_CASE("a line that starts in Hebrew runs from the right, and keeps its numbers' order") {
    CHECK(look_alike("\u05d0\u05d1 12!", "\u202d!12 \u05d1\u05d0\u202c"));
}

TEST_CASE("Devanagari comes from another font, with its conjuncts") {
    // Ka, virama and ssa make one sign, which is narrower than the two letters. Boxes for missing characters
    // would be three against two.
    CHECK(text_width("\u0915\u094d\u0937") < text_width("\u0915\u0937") * 3 / 4);
}

TEST_CASE("letters from another font have the size that was asked for") {
    const Picture own = written("\u0915\u0915\u0915", "font='Lohit Devanagari'");
    const Picture borrowed = written("\u0915\u0915\u0915");
    const auto ink = [](const Picture& picture) {
        return std::accumulate(picture.pixels.begin(), picture.pixels.end(), 0.0,
                               [](double sum, const Rgba& pixel) { return sum + pixel[0]; });
    };
    CHECK(ink(borrowed) == Approx(ink(own)).epsilon(0.1));
}

TEST_CASE("the chosen font stays when another has to help out") {
    const auto start_of = [](const Picture& picture) {
        return paint({40, 41}, [&](int x, int y) { return picture.at(x, y); }).pixels;
    };
    const std::string file(trimmed(run({"fc-match", "-f", "%{file}", "DejaVu Serif:bold"}).output));
    const auto plain = start_of(written("Hamburg", "font='DejaVu Serif:bold'"));
    CHECK(plain != start_of(written("Hamburg")));
    CHECK(plain == start_of(written("Hamburg \u0915", "font='DejaVu Serif:bold'")));
    CHECK(plain == start_of(written("Hamburg", "font_file=" + file)));
    CHECK(plain == start_of(written("Hamburg \u0915", "font_file=" + file)));
}

TEST_CASE("text is never taken for ASS markup") {
    const std::string text = GENERATE(R"({\fs90}i)", R"(i\Ni\ni\hi)", R"(\{i\})", R"(i\)", "  i,,i  ");
    long sum = 0;
    for (const char character : text)
        sum += text_width(std::string(1, character));
    INFO(text);
    CHECK(sum > std::ssize(text) * 5);
    CHECK(text_width(text) == Approx(sum).margin(2)); // For kerning.
}

TEST_CASE("a long line is not wrapped, and lines follow the anchor's side") {
    const Picture wide = written("word word word word word word word word", "size=12 x=100 y=0");
    CHECK(std::ranges::all_of(std::span(wide.pixels).subspan(18 * 321),
                              [](const Rgba& pixel) { return pixel == grey(0); }));

    const Picture two = written("i%nmmmm", "size=12 anchor=top-right y=0");
    const Picture one = written("i", "size=12 anchor=top-right y=0");
    for (int y = 0; y < 15; ++y)
        for (int x = 305; x < 321; ++x)
            REQUIRE(two.at(x, y) == one.at(x, y));
    CHECK(two.at(270, 0) == Rgba{0, 0, 1, 1}); // One box holds both lines.
}

} // namespace pixelmill::test
