#include "daemon/events/event_trigger.hpp"

#include <cmath>

namespace pixelmill {
namespace {

double peak_of(const Result& result) {
    double peak = 0;
    for (const double number : result.numbers)
        if (std::isfinite(number))
            peak = std::max(peak, std::abs(number));
    return peak;
}

} // namespace

void EventTrigger::set_outputs(Outputs outputs) {
    const std::scoped_lock lock(mutex_);
    std::swap(outputs_, outputs);
}

void EventTrigger::write(const Frame& frame) {
    const FrameProperties& properties = frame.properties;
    const Result* result = frame.side_data.results.find(rule_.result);
    const std::scoped_lock lock(mutex_);
    if (finished_)
        return;
    // What a filter measures in a "no signal" picture says nothing about the scene.
    if (result && result->nonzero() && !properties.placeholder) {
        if (!active_)
            start(frame, peak_of(*result));
        active_->last_nonzero = properties.time;
        active_->peak = std::max(active_->peak, peak_of(*result));
    } else if (active_ && properties.time - active_->last_nonzero >= rule_.after) {
        end(properties.decoded_at);
    }
    for (const auto& recording : outputs_.recordings)
        recording->advance(properties, active_ ? std::optional(active_->id) : std::nullopt);
}

void EventTrigger::finish() {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
    if (active_)
        end(std::chrono::system_clock::now());
}

void EventTrigger::start(const Frame& frame, double peak) {
    const FrameProperties& properties = frame.properties;
    const auto [id, message] =
        hub_.start({.stream = stream_, .result = rule_.result, .start = properties.decoded_at, .peak = peak},
                   {properties.index, properties.time, frame.side_data.results});
    active_ = {.id = id};
    post(message);
}

void EventTrigger::end(Date date) {
    post(hub_.end(active_->id, date, active_->peak));
    active_.reset();
}

void EventTrigger::post(const std::string& message) const {
    for (const auto& webhook : outputs_.webhooks)
        webhook->post(message);
}

} // namespace pixelmill
