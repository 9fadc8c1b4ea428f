#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <nlohmann/json.hpp>

namespace pixelmill::test {

TEST_CASE("a wrong command line exits 2, names its fault, and writes nothing") {
    const auto [words, fault] = GENERATE(table<Words, const char*>({
        {{"-f", "vignete"}, "did you mean 'vignette'"},
        {{"-f", "adjust saturaton=2"}, "did you mean 'saturation'"},
        {{"-f", "adjust saturation=20"}, "from 0 to 3"},
        {{"-f", "adjust", "saturation=2"}, "in quotes"},
        {{"--start", "soon"}, "'soon' is not a time"},
        {{"-x", "crf"}, "KEY=VALUE"},
        {{"--fps", "0"}, "--fps"},
        {{"--storage", "tape"}, "--storage"},
        {{"--device", "abacus"}, "abacus"},
        {{"--colour"}, "--colour"},
    }));
    const Scratch scratch;
    Words command{"run", "test:", "-o", scratch / "out.mp4"};
    command.insert(command.end(), words.begin(), words.end());
    const Result result = pixelmill(command);
    CHECK(result.status == 2);
    CHECK_THAT(result.errors, Contains(fault));
    CHECK(result.output.empty());
    CHECK(scratch.names().empty());
}

TEST_CASE("run without a destination says which options give one") {
    const Result result = pixelmill({"run", "test:"});
    CHECK(result.status == 2);
    CHECK_THAT(result.errors, Contains("-o, --listen or --results"));
}

TEST_CASE("the program describes itself and its filters") {
    CHECK_THAT(pixelmill({"--version"}).output, Contains("pixelmill "));
    CHECK_THAT(pixelmill({"--help"}).output, Contains("run") && !Contains("trial"));
    CHECK(pixelmill({}).status == 2);
    CHECK_THAT(pixelmill({"filters"}).output, Contains("vignette"));
    CHECK_THAT(pixelmill({"filters", "blur"}).output,
               Contains("sigma") && Contains("default 2") && Contains("Example"));
    CHECK(nlohmann::json::parse(pixelmill({"filters", "blur", "--json"}).output)["parameters"][0]["name"] ==
          "sigma");
}

TEST_CASE("the report counts frames, and times stages and passes") {
    const Scratch scratch;
    const Result result = pixelmill({"run", "test:", "--input-option", "rate=25", "--duration", "0.4", "-o",
                                     "null", "-f", "invert", "--report", scratch / "report.json"});
    const auto report = nlohmann::json::parse(scratch.read("report.json"));
    CHECK_THAT(result.errors, Contains(report["device"].get<std::string>()));
    CHECK(report["frames"] == 10);
    CHECK(report["stages"]["decode"]["wall_seconds"] > 0);
    CHECK(report["stages"]["kernels"]["device_seconds"] > 0);
    CHECK(report["passes"][0]["name"] == "invert + to output");
}

} // namespace pixelmill::test
