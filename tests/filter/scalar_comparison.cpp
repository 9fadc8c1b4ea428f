#include "tests/filter/scalar_comparison.hpp"

#include "filter/run/runner.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {

bool can_vectorise() {
    const bool can = engine(StorageChoice::buffer).on_cpu();
    if (!can)
        skip("kernels are vectorised only for CPUs");
    return can;
}

std::string vectorisation_of(const std::string& filter) {
    const VideoFormat format = to_frame(noise({17, 3})).format;
    const auto plan = make_plan(engine(StorageChoice::buffer), request_for(format, {filter}, format.pixels));
    return facts_of(*plan).steps.at(0).vectorisation;
}

void check_like_scalar(const std::string& filter, double levels, int depth) {
    const Engine& cpu = engine(StorageChoice::buffer);
    for (const Size size : {Size{1, 1}, Size{17, 3}, Size{321, 241}}) {
        const Frame input = to_frame(noise(size), depth);
        PlanRequest request = request_for(input.format, {filter}, input.format.pixels);
        const auto plan = make_plan(cpu, request);
        for (const PlanFacts::Step& step : facts_of(*plan).steps)
            REQUIRE_THAT(step.vectorisation, !Contains("not vectorised"));
        const Picture vectorised = from_frame(apply(cpu, request, {input}).at(0));
        request.vectorise = false;
        check_close(vectorised, from_frame(apply(cpu, request, {input}).at(0)), levels);
    }
}

} // namespace pixelmill::test
