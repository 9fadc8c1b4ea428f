#include "filter/filter.hpp"
#include "filter/parse/expression.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/parse/shell_words.hpp"
#include "tests/filter/mutations.hpp"
#include "tests/support/scratch.hpp"

namespace pixelmill::test {
namespace {

constexpr const char* described_filter = R"(//! Does a little of everything.
//! param gain float 1.5 [0, 8] How much.
//! param at int2 1,2 Where.
//! param mode soft|hard hard
//! param tint colour #ff8000 Which colour.
//! param taps float[] 1,2,1
//! param label text 'two words' What to say.
//! param on bool yes
//! pass first as float size width / 2, (height + 1) / 2
//! pass second
#define TWICE(x) (2 * (x)) /* ) */
typedef unsigned int count;
Pixel first(Picture source, Place at) { return load(source, TWICE(at.x), at.y); }
Pixel second(Pixel p, float gain, count n) { return p; }
)";

FilterFile file_of(const std::string& text) {
    return {SourceText::from_text("a.cl", text), false};
}

} // namespace

TEST_CASE("values are quoted as in a shell") {
    const Scratch scratch;
    scratch.write("my look.cl", described_filter);
    const Filter filter =
        Filter::parse(R"( './my look.cl'  label="it's \"x\" $HOME" gain=2 taps=1,2 taps=3)", scratch.path());
    CHECK(filter.value("label") == "it's \"x\" $HOME");
    CHECK(filter.number("gain") == 2);
    CHECK(filter.numbers("taps") == std::vector<double>{1, 2, 3});
    CHECK(filter.numbers("at") == std::vector<double>{1, 2});
    CHECK(filter.number("mode") == 1);
    CHECK(filter.numbers("tint") == std::vector<double>{1, 128.0 / 255, 0, 1});
}

TEST_CASE("a wrong filter names its fault and the nearest right word") {
    CHECK_THROWS_WITH(Filter::parse("sharpne"), Contains("did you mean 'sharpen'"));
    CHECK_THROWS_WITH(Filter::parse("blur sigam=2"), Contains("did you mean 'sigma'"));
    CHECK_THROWS_WITH(Filter::parse("blur sigma=-1"), Contains("blur: sigma") && Contains("from 0 to"));
    CHECK_THROWS_WITH(Filter::parse("blur sigma=1,5"), Contains("decimal mark"));
    CHECK_THROWS_WITH(Filter::parse("blur 4"), Contains("key=value"));
    CHECK_THROWS_WITH(Filter::parse("blur sigma='4"), Contains("quote"));
    CHECK_THROWS_WITH(Filter::parse("lut"), Contains("file="));
    CHECK_THROWS_WITH(Filter::parse("lut file=absent.cube"), Contains("absent.cube"));
    CHECK_THROWS_AS(Filter::parse("./absent.cl"), UsageError);
    CHECK_THROWS_AS(Filter::parse(""), UsageError);
}

TEST_CASE("a wrong //! line is refused at its line") {
    CHECK_THROWS_WITH(file_of("\n//! param gain flot 1\n"), Contains("a.cl:2") && Contains("flot"));
    CHECK_THROWS_WITH(file_of("//! param gain float 9 [0, 8]\n"), Contains("a.cl:1") && Contains("range"));
    CHECK_THROWS_WITH(file_of("//! size width +, 2\n"), Contains("a.cl:1"));
    CHECK_THROWS_WITH(file_of("int nothing;"), Contains("no __kernel"));
}

TEST_CASE("no-break spaces in a //! line are spaces") {
    CHECK(file_of("//!\u00a0param\u00a0gain float 2\n__kernel").parameters.at(0).default_value == "2");
}

TEST_CASE("every built-in describes itself and its parameters") {
    for (const std::string& name : built_in_filters()) {
        INFO(name);
        const auto file = FilterFile::find(name);
        CHECK(!file->description.empty());
        CHECK(file->example.starts_with(name));
        CHECK(std::ranges::none_of(file->parameters, &std::string::empty, &Parameter::help));
    }
}

TEST_CASE("expressions follow the rules of arithmetic") {
    CHECK(evaluate("-(x + 1) * 2 - 6 / 4 - 1", [](const std::string&) { return 3; }) == -10.5);
}

TEST_CASE("any filter string is refused, or reads back from its own text", "[fuzz]") {
    const Scratch scratch;
    scratch.write("a.cl", described_filter);
    for_mutations({"adjust gamma=1.2 'contrast'=\"2\"", "vignette centre=0.1,0.2",
                   "./a.cl label='a b' tint=1,2,3 taps=1 taps=2 on=no"},
                  [&](const std::string& text) {
                      const Filter filter = Filter::parse(text, scratch.path());
                      const Filter again = Filter::parse(filter.text(), scratch.path());
                      std::string quoted_text = shell_quoted(text);
                      std::string_view quoted = quoted_text;
                      return again.name() == filter.name() && again.given() == filter.given() &&
                             take_shell_word(quoted) == text;
                  });
}

TEST_CASE("any filter file is refused, or has defaults that fit", "[fuzz]") {
    for_mutations({described_filter}, [](const std::string& text) {
        // Clang would take too long for so many texts, so it gets the sound code each time.
        SourceText source = SourceText::from_text("a.cl", text);
        source.code = described_filter;
        const FilterFile file(source, false);
        return std::ranges::all_of(file.parameters, [](const Parameter& parameter) {
            return !parameter.default_value ||
                   std::ranges::all_of(parameter.numbers(*parameter.default_value),
                                       [](double x) { return std::isfinite(x); });
        });
    });
}

} // namespace pixelmill::test
