#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

namespace pixelmill {

/// Says that an event has started or ended.
struct EventMessage {
    std::int64_t number = 0; ///< Later messages have higher numbers, also after a restart.
    std::string stream;
    std::string json; ///< On one line.
};

/// The latest messages of all streams, for clients that each read at their own pace. Thread-safe.
class EventFeed {
public:
    static constexpr std::size_t most_kept = 1024;

    EventFeed();

    void add(std::string stream, std::string json);

    struct News {
        std::vector<EventMessage> messages;
        std::int64_t last_number = 0; ///< Ask with this the next time.
        std::stop_token changed;      ///< Requested at the next message.
    };
    [[nodiscard]] News after(std::int64_t number) const;

private:
    mutable std::mutex mutex_;
    std::deque<EventMessage> messages_;
    std::int64_t last_number_;
    std::stop_source changed_;
};

} // namespace pixelmill
