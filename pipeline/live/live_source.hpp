#pragma once

#include "live/input_connection.hpp"
#include "live/item_buffer.hpp"

#include <atomic>
#include <thread>

namespace pixelmill {

struct LiveSourceStatus {
    enum class State { connecting, live, down, finished };

    State state = State::connecting;
    std::string error; ///< Why it is down.
    std::optional<Size> size;
    std::int64_t frames = 0; ///< Without placeholders.
    std::int64_t dropped = 0;
    std::int64_t reconnects = 0; ///< Attempts after the first.
    Time decode_time{};          ///< Processor time of the thread that reads the input.
};

/// A source that outlasts its input. A thread of its own connects, paces the frames and connects again,
/// while `read` yields placeholders. Times always rise, at the pace of the clock across a break.
class LiveSource final : public Source {
public:
    explicit LiveSource(std::string name);

    /// Leaves the current input for this one. No frame of the old one is read afterwards.
    /// Call it, and `disconnect`, from one thread at a time.
    void connect(InputOpener opener);
    void disconnect();

    /// While muted, every frame is a placeholder, and there is no sound.
    void mute(bool muted) { muted_ = muted; }

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    std::optional<Item> read(const std::stop_token& stop) override;

    [[nodiscard]] LiveSourceStatus status() const;
    [[nodiscard]] std::shared_ptr<const Track> sound() const;
    /// The latest frame of the input, while it is live.
    [[nodiscard]] std::optional<Frame> latest() const;

private:
    /// What turns the times of one connection into the stream's.
    struct Shift {
        std::optional<Time> offset;
        bool seamless = false; ///< The next frame follows the last one directly: a file repeats.
    };

    void keep_connected(const InputOpener& opener, const std::stop_token& stop);
    void play(InputConnection& feed, Pacer& pacer, Shift shift, const std::stop_token& stop);
    void publish(Frame frame, Shift& shift);
    void go_down(const std::string& error);
    void queue_placeholder();
    Frame placeholder(const Frame& replaced);
    [[nodiscard]] Time time_now() const;

    const SourceInfo info_;
    ItemBuffer items_{4};
    std::atomic<bool> muted_ = false;
    std::optional<Frame> picture_; ///< The reading thread's.
    VideoFormat picture_for_;

    mutable std::mutex mutex_;
    LiveSourceStatus status_;
    Frame latest_;
    AudioTrackGetter sound_;
    FrameProperties last_;
    Clock::time_point last_at_ = Clock::now();

    std::jthread thread_;
};

} // namespace pixelmill
