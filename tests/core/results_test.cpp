#include "core/results.hpp"

#include "core/error.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill {

TEST_CASE("a line of results is written as the manual shows it, and read back") {
    const std::vector<Box> boxes{{0.41F, 0.2F, 0.1F, 0.3F}};
    const ResultsLine line{12, std::chrono::milliseconds(400),
                           Results({{"motion", {0.013F}},
                                    Result::of_boxes("boxes", boxes),
                                    Result::of_boxes("none", {}),
                                    {"counts", {4294967295, 1073741824, NAN, INFINITY}, 1}})};
    const std::string text =
        R"({"index": 12, "time": 0.4, "motion": 0.013, "boxes": [[0.41, 0.2, 0.1, 0.3]], )"
        R"("none": [], "counts": [4294967295, 1073741824, null, null]})";
    CHECK(line.json() == text);

    const ResultsLine read = ResultsLine::parse(text);
    CHECK(read.json() == text);
    CHECK(read.time == line.time);
    CHECK(read.results.find("boxes")->boxes() == std::vector<Box>{{0.41, 0.2, 0.1, 0.3}});
    CHECK(read.results.find("none")->boxes().empty());
    CHECK_THROWS_AS(read.results.find("counts")->boxes(), Error);
}

TEST_CASE("a result is not 0 if any of its numbers is neither 0 nor NaN") {
    const Results results =
        ResultsLine::parse(R"({"index": 0, "time": 0, "a": 0, "b": -1, "c": [], "d": [0, 2], "e": null})")
            .results;
    for (const char* name : {"b", "d"})
        CHECK(results.nonzero(name));
    for (const char* name : {"a", "c", "e", "missing"})
        CHECK_FALSE(results.nonzero(name));
}

TEST_CASE("text that is not a line of results is refused") {
    for (const char* text :
         {"", "[]", R"({"index": 0})", R"({"index": 0.5, "time": 0})", R"({"index": 0, "time": 1e30})",
          R"({"index": 0, "time": 0, "a": "x"})", R"({"index": 0, "time": 0, "a": [[1, 2], [3]]})"})
        CHECK_THROWS_AS(ResultsLine::parse(text), Error);
}

} // namespace pixelmill
