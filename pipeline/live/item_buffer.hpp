#pragma once

#include "core/source.hpp"
#include "core/waiting.hpp"

#include <deque>

namespace pixelmill {

/// Carries a live stream's frames and packets to another thread. Unlike Queue it bounds the two apart,
/// so that neither pushes the other out, and its reader can give up. Thread-safe.
class ItemBuffer {
public:
    explicit ItemBuffer(std::size_t frames) : frame_limit_(frames) {}

    /// Never waits: the oldest item of the same kind makes room.
    void push(Source::Item item);
    /// Returns nothing at the deadline, after `stop`, and once the buffer is closed and empty.
    std::optional<Source::Item> pop(const std::stop_token& stop,
                                    Clock::time_point deadline = Clock::time_point::max());

    void close();
    [[nodiscard]] bool closed() const;
    /// Empties the buffer, and opens it again.
    void reset();
    [[nodiscard]] std::int64_t dropped_frames() const;

private:
    static constexpr std::size_t packet_limit = 256;

    const std::size_t frame_limit_;
    mutable std::mutex mutex_;
    std::condition_variable_any filled_;
    std::deque<Source::Item> items_;
    std::int64_t dropped_frames_ = 0;
    bool closed_ = false;
};

} // namespace pixelmill
