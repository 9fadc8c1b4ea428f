#pragma once

#include "av/output/packet_sink.hpp"
#include "config/settings.hpp"
#include "core/queue.hpp"

#include <thread>

namespace pixelmill {

/// Posts JSON to a URL, in order, on a thread of its own. Thread-safe.
class Webhook {
public:
    static constexpr std::chrono::milliseconds timeout{5000}; ///< For one attempt.
    static constexpr int most_attempts = 4;
    static constexpr std::size_t most_waiting = 64; ///< Beyond this, the oldest message is dropped.

    /// `tls_options` are those of `is_tls_option`.
    Webhook(std::string stream, std::string url, Options tls_options);
    /// Waits up to a second for the queued messages to be posted.
    ~Webhook();

    /// Never blocks.
    void post(std::string json) { waiting_.push(std::move(json)); }
    [[nodiscard]] OutputStatus status() const;

private:
    struct Failure {
        std::string cause; ///< Holds nothing of the URL.
        bool may_pass = true;
    };

    void work(const std::stop_token& stop);
    void deliver(const std::string& json, const std::stop_token& stop);
    [[nodiscard]] std::optional<Failure> attempt(const std::string& json, const std::stop_token& stop) const;
    void report(const std::string& error, bool dropped);

    const std::string stream_;
    const std::string url_;
    const Options tls_options_;
    Queue<std::string> waiting_{{.items = most_waiting, .when_full = WhenFull::drop_oldest}};

    mutable std::mutex mutex_;
    std::condition_variable ended_changed_;
    bool ended_ = false;
    OutputStatus status_;

    std::jthread thread_;
};

} // namespace pixelmill
