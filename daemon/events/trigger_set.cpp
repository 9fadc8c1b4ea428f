#include "daemon/events/trigger_set.hpp"

namespace pixelmill {

void TriggerSet::update(const Wanted& wanted) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(triggers_, [&](const auto& entry) {
        if (wanted.contains(entry.first))
            return false;
        entry.second->finish();
        entry.second->set_outputs({}); // The stream may keep it a while, and must not be left to close them.
        return true;
    });
    for (const auto& [rule, outputs] : wanted) {
        if (!triggers_.contains(rule))
            triggers_[rule] = std::make_shared<EventTrigger>(hub_, stream_, rule);
        triggers_[rule]->set_outputs(outputs);
    }
}

std::vector<std::shared_ptr<Sink>> TriggerSet::sinks() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<Sink>> sinks;
    for (const auto& [rule, trigger] : triggers_)
        sinks.push_back(trigger);
    return sinks;
}

std::set<std::string> TriggerSet::results() const {
    const std::scoped_lock lock(mutex_);
    std::set<std::string> names;
    for (const auto& [rule, trigger] : triggers_)
        names.insert(rule.result);
    return names;
}

} // namespace pixelmill
