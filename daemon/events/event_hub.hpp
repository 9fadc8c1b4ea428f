// The way of an event:
//
//   EventTrigger     one for each result that a stream watches; sees every frame's results
//    ├─> EventRecording    writes the packets from `before` until the event ends
//    ├─> Webhook
//    └─> EventHub          one for the daemon
//         ├─> EventStore       the list that is kept over a restart
//         ├─> EventFeed        for /api/events
//         ├─> MqttReporter ──> MqttClient
//         └─> EventPictures    takes the event's picture
//
// A trigger runs on its stream's thread, so all that it calls only queues work for other threads.
#pragma once

#include "core/queue.hpp"
#include "core/results.hpp"
#include "daemon/events/event_feed.hpp"
#include "daemon/events/event_store.hpp"
#include "daemon/events/mqtt_reporter.hpp"

namespace pixelmill {

/// Stores the events of all streams, and announces them. No call waits for the disk or the network.
/// Thread-safe.
class EventHub {
public:
    explicit EventHub(const Settings& settings) : store_(settings.state_folder() / "events") {
        mqtt_.configure(settings.mqtt);
    }

    struct Started {
        EventId id = 0;
        std::string message;
    };
    /// `frame` has the results of the event's first frame.
    Started start(Event event, const ResultsLine& frame);
    /// Returns the message that announces the end.
    std::string end(EventId id, Date date, double peak);
    /// Numbers the clip.
    void add_clip(EventId id, Clip clip);

    /// Call it after the stream's chain, or that of a stream that it reads, has changed.
    void set_masks(const std::string& stream, const MaskSet& masks);

    [[nodiscard]] EventStore& store() { return store_; }
    [[nodiscard]] const EventFeed& feed() const { return feed_; }
    [[nodiscard]] MqttReporter& mqtt() { return mqtt_; }
    /// The events that have started and have no picture yet.
    [[nodiscard]] Queue<Event>& wanting_pictures() { return wanting_pictures_; }

private:
    std::string announce(const Event& event, const nlohmann::json& description);

    EventStore store_;
    EventFeed feed_;
    MqttReporter mqtt_;
    Queue<Event> wanting_pictures_{{.items = 1024, .when_full = WhenFull::grow}};

    std::mutex mutex_;
    std::map<std::string, MaskSet> masks_;  ///< By stream.
    std::map<EventId, std::string> active_; ///< The stream of each event that lasts.
};

} // namespace pixelmill
