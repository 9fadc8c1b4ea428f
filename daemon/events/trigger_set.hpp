#pragma once

#include "daemon/events/event_trigger.hpp"

namespace pixelmill {

/// The triggers of one stream: one for each of its rules.
class TriggerSet {
public:
    using Wanted = std::map<EventRule, EventTrigger::Outputs>;

    TriggerSet(EventHub& hub, std::string stream) : hub_(hub), stream_(std::move(stream)) {}

    /// The event of a rule that stays goes on, and that of any other ends. One thread calls it at a time.
    void update(const Wanted& wanted);

    // These are thread-safe.
    [[nodiscard]] std::vector<std::shared_ptr<Sink>> sinks() const;
    /// The names of the results that start events.
    [[nodiscard]] std::set<std::string> results() const;

private:
    EventHub& hub_;
    const std::string stream_;
    mutable std::mutex mutex_;
    std::map<EventRule, std::shared_ptr<EventTrigger>> triggers_;
};

} // namespace pixelmill
