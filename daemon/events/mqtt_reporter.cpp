#include "daemon/events/mqtt_reporter.hpp"

#include "core/fingerprint.hpp"
#include "core/json.hpp"

namespace pixelmill {
namespace {

/// Daemons that share a config must not mark each other as offline. No stream's name holds a dot.
std::string daemon_status_topic(const MqttSettings& mqtt) {
    return fmt::format("{}/status{}{}", mqtt.prefix, mqtt.part.empty() ? "" : ".", mqtt.part);
}

/// The names of streams and results hold no character that has a meaning in a topic.
std::string stream_topic(const MqttSettings& mqtt, const std::string& stream, std::string_view rest) {
    return fmt::format("{}/{}/{}", mqtt.prefix, stream, rest);
}

/// The topic and the payload that make one entity of a stream appear in Home Assistant. `entity` has the keys
/// that are its own.
std::pair<std::string, std::string> discovery_message(const MqttSettings& mqtt, const std::string& stream,
                                                      std::string_view component, const std::string& object,
                                                      nlohmann::json entity) {
    // A prefix may hold characters that an id may not.
    const std::string device = fmt::format("pixelmill_{}_{}", fingerprint_of(mqtt.prefix).substr(10), stream);
    entity["unique_id"] = fmt::format("{}/{}/{}", device, component, object);
    entity["availability"] = {{{"topic", daemon_status_topic(mqtt)}},
                              {{"topic", stream_topic(mqtt, stream, "status")}}};
    entity["availability_mode"] = "all";
    entity["device"] = {{"identifiers", nlohmann::json::array({device})},
                        {"name", stream},
                        {"manufacturer", "Pixelmill"},
                        {"sw_version", PIXELMILL_VERSION}};
    return {fmt::format("{}/{}/{}/{}/config", mqtt.discovery_prefix, component, device, object),
            json_text(entity)};
}

void add_discovery(std::map<std::string, std::string>& topics, const MqttSettings& mqtt,
                   const std::string& name, const MqttReporter::Stream& stream) {
    for (const std::string& result : stream.results) {
        nlohmann::json sensor{{"name", result},
                              {"state_topic", stream_topic(mqtt, name, "active/" + result)}};
        if (result.starts_with("motion"))
            sensor["device_class"] = "motion";
        topics.insert(discovery_message(mqtt, name, "binary_sensor", result, sensor));
    }
    if (!stream.results.empty() && stream.pictures && mqtt.pictures)
        topics.insert(
            discovery_message(mqtt, name, "camera", "picture",
                              {{"name", "latest event"}, {"topic", stream_topic(mqtt, name, "picture")}}));
}

} // namespace

void MqttReporter::configure(const std::optional<MqttSettings>& settings) {
    std::unique_lock lock(mutex_);
    if (settings == settings_)
        return;
    std::unique_ptr<MqttClient> old = std::move(client_);
    lock.unlock();
    old.reset(); // It waits for its last messages, which must not hold up a stream.
    lock.lock();
    settings_ = settings;
    if (!settings)
        return;
    client_ = std::make_unique<MqttClient>(*settings, daemon_status_topic(*settings));
    for (const auto& [name, stream] : streams_)
        retain_changes(name, nullptr, &stream);
}

void MqttReporter::set_streams(Streams streams) {
    const std::scoped_lock lock(mutex_);
    const Streams before = std::exchange(streams_, std::move(streams));
    for (const auto& [name, stream] : before)
        if (!streams_.contains(name))
            retain_changes(name, &stream, nullptr);
    for (const auto& [name, stream] : streams_)
        if (const Stream* old = before.contains(name) ? &before.at(name) : nullptr; !old || *old != stream)
            retain_changes(name, old, &stream);
}

void MqttReporter::announce(const Event& event, const std::string& message) {
    const std::scoped_lock lock(mutex_);
    if (event.end)
        active_.extract({event.stream, event.result});
    else
        active_.emplace(event.stream, event.result);
    if (client_)
        client_->publish(stream_topic(*settings_, event.stream, "events"), message);
    if (streams_.contains(event.stream))
        retain_changes(event.stream, nullptr, &streams_.at(event.stream));
}

void MqttReporter::send_picture(const std::string& stream, const std::string& jpeg,
                                const Generation& generation) {
    const std::scoped_lock lock(mutex_);
    if (client_ && settings_->pictures)
        client_->publish_picture(stream_topic(*settings_, stream, "picture"), jpeg, generation);
}

std::optional<MqttStatus> MqttReporter::status() const {
    const std::scoped_lock lock(mutex_);
    return client_ ? std::optional(client_->status()) : std::nullopt;
}

/// Null has no topics.
MqttReporter::Topics MqttReporter::retained_topics(const std::string& name, const Stream* stream) const {
    if (!stream)
        return {};
    const MqttSettings& mqtt = settings_.value();
    Topics topics{{stream_topic(mqtt, name, "status"), stream->live ? "online" : "offline"}};
    for (const std::string& result : stream->results)
        topics[stream_topic(mqtt, name, "active/" + result)] =
            active_.contains({name, result}) ? "ON" : "OFF";
    if (!mqtt.discovery_prefix.empty())
        add_discovery(topics, mqtt, name, *stream);
    return topics;
}

/// The client skips the topics whose payloads are unchanged.
void MqttReporter::retain_changes(const std::string& name, const Stream* before, const Stream* after) {
    if (!client_)
        return;
    Topics topics = retained_topics(name, after);
    for (const auto& old : retained_topics(name, before))
        topics.try_emplace(old.first);
    for (const auto& [topic, payload] : topics)
        client_->retain(topic, payload);
}

} // namespace pixelmill
