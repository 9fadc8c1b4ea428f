#pragma once

#include "core/queue.hpp"
#include "live/input_connection.hpp"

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

/// The input of a live stream, which goes on while the camera is down. Its thread connects, paces the frames,
/// hands them to the receiver and reconnects. Times always rise, and follow the clock across a break.
class LiveSource {
public:
    /// Takes each frame and packet, and then nothing if the input ends. It must not block.
    using Receiver = std::function<void(std::optional<Source::Item>)>;

    explicit LiveSource(std::string name);

    /// Replaces the input. No frame of the old one is sent afterwards. Call it, and `disconnect`, from one
    /// thread at a time.
    void connect(InputOpener opener);
    void disconnect();

    /// Replaces the receiver. While there is none, the newest few frames wait for the next one.
    /// A muted receiver gets a placeholder for every frame, and no audio.
    void set_receiver(Receiver receiver, bool muted = false);
    /// Sends a "no signal" picture if one is due. Call it often: the source's own thread cannot, since it may
    /// be blocked in a connection attempt.
    void send_placeholder_if_due();

    [[nodiscard]] const SourceInfo& info() const { return info_; }
    [[nodiscard]] LiveSourceStatus status() const;
    [[nodiscard]] std::shared_ptr<const Track> audio() const;
    /// The latest frame of the input, while it is live.
    [[nodiscard]] std::optional<Frame> latest() const;

private:
    /// Maps the timestamps of one connection onto the stream's timeline.
    struct TimeShift {
        std::optional<Time> offset;
        bool seamless = false; ///< The next frame follows the last one directly: a file repeats.
    };

    void keep_connected(const InputOpener& opener, const std::stop_token& stop);
    void play(InputConnection& connection, Pacer& pacer, TimeShift shift, const std::stop_token& stop);
    void publish(Frame frame, TimeShift& shift);
    void mark_down(const std::string& error);
    [[nodiscard]] Time time_now() const;
    // Call these two with `sending_` locked.
    void send(Source::Item item);
    Frame placeholder(const Frame& replaced);

    const SourceInfo info_;

    std::mutex sending_; ///< Keeps the items in order. Lock it before `mutex_`.
    Receiver receiver_;
    bool muted_ = false;
    Queue<Source::Item> backlog_{{.items = 4, .when_full = WhenFull::drop_oldest}};
    std::optional<Frame> no_signal_; ///< "No signal", drawn for `no_signal_format_`.
    VideoFormat no_signal_format_;

    mutable std::mutex mutex_;
    LiveSourceStatus status_;
    AudioTrackGetter audio_;
    // These three change under both mutexes.
    Frame latest_;
    FrameProperties last_;
    Clock::time_point last_at_ = Clock::now();

    std::jthread thread_;
};

} // namespace pixelmill
