#pragma once

#include "daemon/workers/channel.hpp"
#include "daemon/workers/shared_frames.hpp"

#include <deque>

namespace pixelmill {

/// In the supervisor: sends one input to the workers that decode it, and never waits for them. It keeps the
/// packets since the last keyframe, so that a new worker can start at once. One that falls behind skips to a
/// keyframe. Thread-safe.
class InputFeed {
public:
    /// It serves the channel until the other end has gone.
    void add(Channel channel);

    /// Takes a frame that has pixels, or one that is not yet decoded.
    void push(const Frame& frame);
    void end_connection(bool last);
    /// Sends what the channels had no room for. Returns whether any is still open.
    bool flush();
    /// Forgets the packets and the channels, for another input.
    void clear();

    /// How many frames a worker was too slow for.
    [[nodiscard]] std::int64_t dropped() const;

private:
    struct Entry {
        std::variant<Frame, message::EndOfInput> content;
        Clock::time_point arrived_at = Clock::now();
    };

    struct Target {
        explicit Target(Channel opened);

        Channel channel;
        FrameSender sender;
        std::size_t next = 0;                     ///< The position in `entries_` of the next to send.
        std::shared_ptr<const TrackFields> track; ///< Of the latest packet sent.
    };

    void append(Entry entry);
    void flush_targets();
    static bool send(Target& target, const Entry& entry);
    static bool send_pixels(Target& target, const Frame& frame);

    mutable std::mutex mutex_;
    std::deque<Entry> entries_;
    /// The position in `entries_` where a new target starts: a keyframe, or else the end.
    std::size_t start_ = 0;
    std::size_t bytes_since_start_ = 0;
    std::optional<Frame> latest_picture_; ///< If the latest frame was one with pixels.
    std::vector<std::unique_ptr<Target>> targets_;
    std::int64_t dropped_ = 0;
};

} // namespace pixelmill
