#pragma once

#include "config/event_rules.hpp"
#include "core/sink.hpp"
#include "daemon/events/event_hub.hpp"
#include "daemon/events/event_recording.hpp"
#include "daemon/events/webhook.hpp"

namespace pixelmill {

/// Watches one result of a stream. An event starts at a frame where it is not 0, and ends once it has been 0
/// for the rule's `after`. Thread-safe.
class EventTrigger final : public ResultsSink {
public:
    struct Outputs {
        std::vector<std::shared_ptr<EventRecording>> recordings;
        std::vector<std::shared_ptr<Webhook>> webhooks;
    };

    EventTrigger(EventHub& hub, std::string stream, EventRule rule)
        : hub_(hub), stream_(std::move(stream)), rule_(std::move(rule)) {}

    void set_outputs(Outputs outputs);

    void write(const Frame& frame) override;
    /// Ends the event that lasts, and ignores later frames.
    void finish() override;

private:
    struct Active {
        EventId id = 0;
        Time last_nonzero{};
        double peak = 0;
    };

    void start(const Frame& frame, double peak);
    void end(Date date);
    void post(const std::string& message) const;

    EventHub& hub_;
    const std::string stream_;
    const EventRule rule_;

    std::mutex mutex_;
    Outputs outputs_;
    std::optional<Active> active_;
    bool finished_ = false;
};

} // namespace pixelmill
