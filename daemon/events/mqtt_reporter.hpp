#pragma once

#include "daemon/events/event.hpp"
#include "daemon/events/mqtt_client.hpp"

#include <memory>

namespace pixelmill {

/// Publishes the streams' states and events under the topics of docs/events.md, and describes the streams
/// to Home Assistant. It does nothing until it is given a broker. Thread-safe.
class MqttReporter {
public:
    struct Stream {
        bool live = false;
        bool pictures = true;          ///< Whether its events' pictures may be published.
        std::set<std::string> results; ///< Those that start events.
        bool operator==(const Stream&) const = default;
    };
    using Streams = std::map<std::string, Stream>;

    /// Connects to another broker, or to none. Equal settings change nothing. One thread calls it at a time.
    void configure(const std::optional<MqttSettings>& settings);

    // The rest never blocks.
    /// The topics of streams and results that are no longer there are removed.
    void set_streams(Streams streams);
    /// For an event's start and for its end.
    void announce(const Event& event, const std::string& message);
    void send_picture(const std::string& stream, const std::string& jpeg, const Generation& generation);
    /// Nothing without a broker.
    [[nodiscard]] std::optional<MqttStatus> status() const;

private:
    using Topics = std::map<std::string, std::string>; ///< With their payloads.

    [[nodiscard]] Topics retained_topics(const std::string& name, const Stream* stream) const;
    void retain_changes(const std::string& name, const Stream* before, const Stream* after);

    mutable std::mutex mutex_;
    std::optional<MqttSettings> settings_;
    std::unique_ptr<MqttClient> client_;
    Streams streams_;
    std::multiset<std::pair<std::string, std::string>>
        active_; ///< The stream and result of each event that lasts.
};

} // namespace pixelmill
