#pragma once

#include "config/settings.hpp"
#include "core/generation.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

struct mosquitto;

namespace pixelmill {

struct MqttStatus {
    bool connected = false;
    std::string error; ///< Why it is not connected, once that is known.
};

/// Publishes to a broker, on a thread of its own that alone calls libmosquitto. It connects again after any
/// failure, for ever. No call blocks, but destroying it waits up to half a second for the queued messages.
/// Thread-safe.
class MqttClient {
public:
    static constexpr std::size_t most_waiting = 4096; ///< Beyond this, the oldest message is dropped.

    /// `status_topic` holds "online" while it is connected. After that the broker sets it to "offline".
    MqttClient(MqttSettings settings, std::string status_topic);

    /// Has the broker keep a topic's payload, and sends it again with each connection. An empty one removes
    /// the topic.
    void retain(const std::string& topic, const std::string& payload);
    /// While there is no connection, it waits for the next.
    void publish(const std::string& topic, const std::string& payload);
    /// It is dropped unless it can be sent soon, and before its generation is outdated.
    void publish_picture(const std::string& topic, const std::string& jpeg, const Generation& generation);

    [[nodiscard]] MqttStatus status() const;

private:
    struct Message {
        std::string topic;
        std::string payload;
        bool retained = false;
        bool outlasts_connection = false; ///< Whether it is sent with the next one, if this one fails.
        Generation generation;
    };

    void enqueue(Message message);
    void work(const std::stop_token& stop);
    void run_connection(const std::stop_token& stop);
    void connect(mosquitto* client);
    void send_waiting(mosquitto* client);
    void mark_connected();
    void mark_down(const std::string& cause);

    const MqttSettings settings_;
    const std::string status_topic_;

    // The thread's.
    std::optional<int> broker_answer_;
    std::deque<std::pair<int, Message>> unacknowledged_; ///< With libmosquitto's ids.

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::map<std::string, std::string> retained_;
    std::deque<Message> waiting_;
    MqttStatus status_;

    std::jthread thread_;
};

} // namespace pixelmill
