#pragma once

#include "core/waiting.hpp"

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace pixelmill {

/// What a reader gets whole or not at all.
struct Message {
    std::string head;
    std::span<const std::uint8_t> body; ///< Shared by all readers, and kept alive by `owner`.
    std::shared_ptr<const void> owner;

    [[nodiscard]] std::size_t size() const { return head.size() + body.size(); }
};

/// The messages that wait for one reader. Not thread-safe.
class ReaderQueue {
public:
    struct Limits {
        std::size_t bytes = 0;
        Time age{};
    };

    explicit ReaderQueue(Limits limits) : limits_(limits) {}

    /// Whether the reader has fallen behind by more than the limits.
    [[nodiscard]] bool behind(Clock::time_point now) const {
        return !waiting_.empty() && (bytes_ > limits_.bytes || now - waiting_.front().since > limits_.age);
    }

    void push(Message message, Clock::time_point now) {
        bytes_ += message.size();
        waiting_.push_back({std::move(message), now});
    }

    /// Drops the oldest messages, never the newest, until the rest fit the limits. Returns how many.
    int trim(Clock::time_point now) {
        int dropped = 0;
        for (; waiting_.size() > 1 && behind(now); ++dropped)
            pop();
        return dropped;
    }

    std::optional<Message> pop() {
        if (waiting_.empty())
            return std::nullopt;
        Message message = std::move(waiting_.front().message);
        waiting_.pop_front();
        bytes_ -= message.size();
        return message;
    }

private:
    struct Entry {
        Message message;
        Clock::time_point since;
    };

    Limits limits_;
    std::deque<Entry> waiting_;
    std::size_t bytes_ = 0;
};

} // namespace pixelmill
