#include "config/event_rules.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "filter/chain_results.hpp"

#include <fmt/ranges.h>

namespace pixelmill {
namespace {

constexpr double default_after_seconds = 10;

std::vector<std::string> result_names_of(const Chain& chain) {
    std::vector<std::string> names;
    for (const ResultInfo& result : results_of(chain))
        names.push_back(result.name);
    return names;
}

} // namespace

EventRule event_rule_of(const OutputSettings& output, const std::vector<OutputSettings>& all) {
    std::optional<double> after = output.after;
    for (const OutputSettings& other : all)
        if (!output.after && other.when == output.when)
            after = std::max(after, other.after);
    return {output.when, from_seconds(after.value_or(default_after_seconds))};
}

std::set<EventRule> event_rules(const std::vector<OutputSettings>& outputs, const Chain& chain) {
    std::set<EventRule> rules;
    for (const OutputSettings& output : outputs)
        if (!output.when.empty())
            rules.insert(event_rule_of(output, outputs));
    if (std::ranges::count(result_names_of(chain), "motion") > 0)
        rules.insert(event_rule_of({.when = "motion"}, outputs));
    return rules;
}

void require_known_result(const OutputSettings& output, const Chain& chain) {
    if (output.when.empty())
        return;
    const std::vector<std::string> names = result_names_of(chain);
    if (std::ranges::count(names, output.when) > 0)
        return;
    if (names.empty())
        throw UsageError("when = \"{}\" needs a filter that gives this result, as `detect` gives motion",
                         output.when);
    throw UsageError("when = \"{}\" is not one of the filters' results, which are {}{}", output.when,
                     fmt::join(names, ", "), suggestion(output.when, names));
}

void require_copyable(const OutputSettings& output, const Chain& chain) {
    for (const Filter& filter : chain)
        if (output.copies() && changes_pixels(filter))
            throw UsageError(
                "codec = \"copy\" would pass on the camera's own pictures, but {} can change them; "
                "remove the codec to record what the filters make",
                filter.name());
}

} // namespace pixelmill
