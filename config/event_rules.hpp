// Which events a stream's settings ask for, and what its outputs require of its chain.
#pragma once

#include "config/settings.hpp"
#include "core/time.hpp"
#include "filter/filter.hpp"

#include <set>

namespace pixelmill {

/// An event lasts while `result` is not 0, and for `after` more.
struct EventRule {
    std::string result;
    Time after{};
    auto operator<=>(const EventRule&) const = default; // NOLINT(modernize-use-nullptr): a false alarm.
};

/// The rule of an output that has `when`. Without an `after` of its own it takes the longest that any of
/// `all` gives for that result, and so shares that output's events.
EventRule event_rule_of(const OutputSettings& output, const std::vector<OutputSettings>& all);

/// Those of the outputs. A result called `motion` has one even if no output names it.
std::set<EventRule> event_rules(const std::vector<OutputSettings>& outputs, const Chain& chain);

/// Throws UsageError if the output's `when` names no result of the chain.
void require_known_result(const OutputSettings& output, const Chain& chain);

/// Throws UsageError if the output asks for the camera's own packets, and the chain can change a pixel.
void require_copyable(const OutputSettings& output, const Chain& chain);

} // namespace pixelmill
