#include "daemon/events/mqtt_client.hpp"

#include "av/url.hpp"
#include "config/config_file.hpp"
#include "core/error.hpp"
#include "core/fingerprint.hpp"
#include "core/waiting.hpp"

#include <mosquitto.h>
#include <spdlog/spdlog.h>

#include <unistd.h>

#include <array>
#include <climits>
#include <memory>

namespace pixelmill {
namespace {

constexpr int at_least_once = 1;
constexpr int keep_alive_seconds = 15;
constexpr Time broker_timeout = std::chrono::seconds(10);
constexpr Time farewell_timeout = std::chrono::milliseconds(500);
/// How often an idle connection is checked, and how long each wait for the broker's answer lasts.
constexpr Time idle_check_interval = std::chrono::milliseconds(250);
constexpr int answer_wait_milliseconds = 10;
/// libmosquitto's own queue has no limit, so it gets no more messages than this at a time.
constexpr std::size_t most_unacknowledged = 20;

void check_mosquitto(int result) {
    if (result == MOSQ_ERR_ERRNO)
        throw Error("{}", errno_text());
    if (result == MOSQ_ERR_TLS)
        throw Error("TLS has failed; for a broker with a certificate of its own, set ca_file");
    if (result != MOSQ_ERR_SUCCESS)
        throw Error("{}", mosquitto_strerror(result));
}

/// It stays the same for each connection, so that the broker ends a dead one when the next begins. Otherwise
/// the dead one's "offline" would come later, and stay.
std::string mqtt_client_id(const std::string& status_topic) {
    constexpr std::size_t longest = 23; // Brokers need not accept more.
    std::array<char, HOST_NAME_MAX + 1> host{};
    gethostname(host.data(), host.size() - 1);
    return ("pixelmill" + fingerprint_of(fmt::format("{} {}", host.data(), status_topic))).substr(0, longest);
}

} // namespace

MqttClient::MqttClient(MqttSettings settings, std::string status_topic)
    : settings_(std::move(settings)), status_topic_(std::move(status_topic)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

void MqttClient::retain(const std::string& topic, const std::string& payload) {
    const std::scoped_lock lock(mutex_);
    const bool removal = payload.empty();
    if (removal ? retained_.erase(topic) == 0 : std::exchange(retained_[topic], payload) == payload)
        return;
    if (status_.connected || removal)
        enqueue({.topic = topic, .payload = payload, .retained = true, .outlasts_connection = removal});
}

void MqttClient::publish(const std::string& topic, const std::string& payload) {
    const std::scoped_lock lock(mutex_);
    enqueue({.topic = topic, .payload = payload, .outlasts_connection = true});
}

void MqttClient::publish_picture(const std::string& topic, const std::string& jpeg,
                                 const Generation& generation) {
    const std::scoped_lock lock(mutex_);
    if (status_.connected && waiting_.size() < most_waiting / 16)
        enqueue({.topic = topic, .payload = jpeg, .generation = generation});
}

MqttStatus MqttClient::status() const {
    const std::scoped_lock lock(mutex_);
    return status_;
}

/// Call it with the mutex locked.
void MqttClient::enqueue(Message message) {
    if (waiting_.size() >= most_waiting)
        waiting_.pop_front();
    waiting_.push_back(std::move(message));
    changed_.notify_one();
}

void MqttClient::work(const std::stop_token& stop) {
    [[maybe_unused]] static const int initialised = mosquitto_lib_init();
    for (Backoff backoff; !stop.stop_requested();) {
        const auto started = Clock::now();
        try {
            run_connection(stop);
        } catch (const std::exception& error) {
            mark_down(error.what());
            sleep_for(backoff.after(Clock::now() - started), stop);
        }
    }
}

/// It ends by closing the socket without a DISCONNECT, so that the broker publishes "offline" as it does
/// after a crash.
void MqttClient::run_connection(const std::stop_token& stop) {
    const std::unique_ptr<mosquitto, decltype(&mosquitto_destroy)> client(
        mosquitto_new(mqtt_client_id(status_topic_).c_str(), true, this), mosquitto_destroy);
    if (!client)
        throw Error("{}", errno_text());
    connect(client.get());
    for (const auto deadline = Clock::now() + broker_timeout; !broker_answer_;) {
        if (stop.stop_requested())
            return;
        if (Clock::now() > deadline)
            throw Error("it does not answer");
        if (const int result = mosquitto_loop(client.get(), answer_wait_milliseconds, 1); !broker_answer_)
            check_mosquitto(result);
    }
    if (*broker_answer_ != 0)
        throw Error("{}", mosquitto_connack_string(*broker_answer_));
    mark_connected();

    for (auto deadline = Clock::time_point::max(); Clock::now() < deadline;) {
        send_waiting(client.get());
        const bool idle = unacknowledged_.empty();
        check_mosquitto(mosquitto_loop(client.get(), idle ? 0 : answer_wait_milliseconds, 1));
        std::unique_lock lock(mutex_);
        if (idle && !changed_.wait_for(lock, stop, idle_check_interval, [&] { return !waiting_.empty(); }) &&
            stop.stop_requested())
            return;
        if (stop.stop_requested())
            deadline = std::min(deadline, Clock::now() + farewell_timeout);
    }
}

/// Starts to connect. A password file is read anew each time.
void MqttClient::connect(mosquitto* client) {
    broker_answer_.reset();
    mosquitto_connect_callback_set(client, [](mosquitto*, void* self, int answer) {
        static_cast<MqttClient*>(self)->broker_answer_ = answer;
    });
    mosquitto_publish_callback_set(client, [](mosquitto*, void* self, int id) {
        std::erase_if(static_cast<MqttClient*>(self)->unacknowledged_,
                      [&](const auto& sent) { return sent.first == id; });
    });
    constexpr std::string_view offline = "offline";
    check_mosquitto(mosquitto_will_set(client, status_topic_.c_str(), offline.size(), offline.data(),
                                       at_least_once, true));
    check_mosquitto(mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1));
    if (!settings_.username.empty()) {
        const std::string password =
            settings_.password_file.empty() ? settings_.password : read_secret(settings_.password_file);
        check_mosquitto(mosquitto_username_pw_set(client, settings_.username.c_str(),
                                                  password.empty() ? nullptr : password.c_str()));
    }

    const Url url = Url::parse(settings_.url).value();
    const bool tls = url.scheme() == "mqtts";
    if (tls && settings_.ca_file.empty())
        check_mosquitto(mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1));
    else if (tls &&
             mosquitto_tls_set(client, settings_.ca_file.c_str(), nullptr, nullptr, nullptr, nullptr) != 0)
        throw Error("cannot read {}", settings_.ca_file.string());
    check_mosquitto(mosquitto_connect_async(client, url.host().c_str(),
                                            url.port().value_or(tls ? 8883 : 1883), keep_alive_seconds));
}

void MqttClient::send_waiting(mosquitto* client) {
    while (unacknowledged_.size() < most_unacknowledged) {
        std::unique_lock lock(mutex_);
        if (waiting_.empty())
            return;
        Message next = std::move(waiting_.front());
        waiting_.pop_front();
        lock.unlock();
        if (next.generation.outdated())
            continue;
        auto& [id, message] = unacknowledged_.emplace_back(0, std::move(next));
        check_mosquitto(mosquitto_publish(client, &id, message.topic.c_str(),
                                          static_cast<int>(message.payload.size()), message.payload.data(),
                                          at_least_once, message.retained));
    }
}

void MqttClient::mark_connected() {
    spdlog::info("connected to {}", shown_location(settings_.url));
    const std::scoped_lock lock(mutex_);
    status_ = {.connected = true};
    for (const auto& [topic, payload] : retained_)
        waiting_.push_back({.topic = topic, .payload = payload, .retained = true});
    waiting_.push_back({.topic = status_topic_, .payload = "online", .retained = true});
}

void MqttClient::mark_down(const std::string& cause) {
    const std::string error = fmt::format("cannot publish to {}: {}", shown_location(settings_.url),
                                          cause.substr(0, cause.find_last_not_of('.') + 1));
    const std::scoped_lock lock(mutex_);
    for (; !unacknowledged_.empty(); unacknowledged_.pop_back())
        waiting_.push_front(std::move(unacknowledged_.back().second));
    std::erase_if(waiting_, [](const Message& message) { return !message.outlasts_connection; });
    if (std::exchange(status_, {.error = error}).error != error)
        spdlog::warn("{}; trying again", error);
}

} // namespace pixelmill
