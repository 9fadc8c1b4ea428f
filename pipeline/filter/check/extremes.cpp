#include "filter/check/extremes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pixelmill {
namespace {

std::string values_from_keyframes(const Filter& filter) {
    std::string words;
    for (const auto& [key, value] : filter.given())
        if (filter.has_keyframes(key))
            words += fmt::format(" {}={:.60}", key, filter.value(key).value());
    return words;
}

} // namespace

std::vector<Filter> at_extremes(const Filter& filter) {
    std::vector<Filter> extremes{filter.acting_at({})};
    for (const Time time : filter.sample_times())
        if (Filter other = filter.acting_at(time);
            std::ranges::count(extremes, other.timed_state(), &Filter::timed_state) == 0)
            extremes.push_back(std::move(other));
    return extremes;
}

Findings inspect_at_extremes(const Engine& engine, const Filter& filter, const InspectionRequest& request,
                             const std::function<void()>& on_built) {
    std::optional<Findings> all;
    for (const Filter& extreme : at_extremes(filter)) {
        Findings found = inspect(engine, extreme, request, all ? [] {} : on_built);
        if (!found.faults.empty() && filter.has_keyframes())
            found.faults.front().insert(0, fmt::format("with{}, ", values_from_keyframes(extreme)));
        if (!found.faults.empty())
            return found;
        if (!all)
            all = found;
        // A fade may well end in a black picture, so a warning counts only if every value earns it.
        std::erase_if(all->warnings,
                      [&](const std::string& text) { return std::ranges::count(found.warnings, text) == 0; });
        if (all->unwritten.empty())
            all->unwritten = found.unwritten;
        all->alpha = std::max(all->alpha, found.alpha);
    }
    return all.value();
}

} // namespace pixelmill
