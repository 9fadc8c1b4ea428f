#pragma once

#include "live/input_connection.hpp"

#include <thread>

namespace pixelmill {

struct LiveSourceStatus {
    enum class State { connecting, live, down, finished };

    State state = State::connecting;
    std::string error; ///< Why it is down.
    std::optional<Size> size;
    std::int64_t frames = 0;     ///< Decoded, and without placeholders.
    std::int64_t reconnects = 0; ///< Attempts after the first.
    Time decode_time{};          ///< Processor time of the threads that read and decode the input.
};

/// The input of a live stream, which goes on while the camera is down. Its thread connects, paces the frames,
/// hands them to the receiver and reconnects. Times always rise, and follow the clock across a break.
///
/// Frames may be not yet decoded; see CodedPicture. The input then counts as live only once the
/// receiver has reported a decoded one.
class LiveSource {
public:
    /// One thread at a time calls these. They must not block.
    struct Receiver {
        std::function<void(const Source::Item&)> take;
        /// A connection has ended. After the last, another follows only if `fail` is called.
        std::function<void(bool last)> end;
    };

    struct Decoded {
        std::int64_t frames = 0; ///< Since the last report.
        Time processor_time{};
        VideoFormat format; ///< Of the latest frame,
        Time time{};        ///< and its time.
    };

    /// Its times count from `origin`.
    LiveSource(std::string name, Clock::time_point origin, Receiver receiver);

    /// Replaces the input. No frame of the old one is sent afterwards. Call it, and the next two, from one
    /// thread at a time.
    void connect(InputOpener opener);
    void disconnect();
    /// For a stream that shows other cameras too, which must go on without this one: "no signal" then comes
    /// at the input's frame rate, and also while the input is late. It lasts until `disconnect`.
    void keep_frame_rate(bool keep);

    // The rest is thread-safe.
    /// Sends a "no signal" picture if one is due. Call it often: the source's own thread cannot, since it may
    /// be blocked in a connection attempt.
    void send_placeholder_if_due();
    void note_decoded(const Decoded& decoded);
    /// Connects again, if the frame of that time belongs to the current connection.
    void fail(Time time, const std::string& error);

    [[nodiscard]] LiveSourceStatus status() const;
    [[nodiscard]] std::shared_ptr<const Track> audio() const;
    /// Of the latest frame, while the input is live.
    [[nodiscard]] std::optional<VideoFormat> format() const;
    /// The time that a frame would get now.
    [[nodiscard]] Time time() const;

private:
    /// Maps the timestamps of one connection onto the stream's timeline.
    struct TimeShift {
        std::optional<Time> offset;
        bool fixed = false;    ///< The times are the stream's already.
        bool seamless = false; ///< The next frame follows the last one directly: a file repeats.
    };

    void end_input();
    void keep_connected(const InputOpener& opener, const std::stop_token& stop);
    /// Plays a connection, and any repeats of it. Returns after `stop`.
    void play_all(const InputOpener& opener, std::optional<Clock::time_point>& opened,
                  const std::stop_token& stop);
    void play(InputConnection& connection, Pacer& pacer, TimeShift shift, const std::stop_token& stop);
    void publish(Frame frame, TimeShift& shift);
    void publish_lead_in(Frame frame, TimeShift& shift);
    void end_connection(bool last);
    /// Sends one if it is due, and if it is the turn of `placeholder_thread_` or else of the other callers.
    void send_placeholder(bool at_frame_rate);
    // Call these with `mutex_` locked.
    [[nodiscard]] bool is_late() const;
    [[nodiscard]] Time time_between_placeholders() const;
    Time choose_offset(TimeShift& shift, Time first) const;
    void mark_live(const VideoFormat& format);
    [[nodiscard]] Time time_now() const { return last_.time + (Clock::now() - last_at_); }

    const std::string name_;
    const Receiver receiver_;

    std::mutex sending_;             ///< Keeps the items in order. Lock it before `mutex_`.
    std::optional<Frame> no_signal_; ///< "No signal", drawn for `no_signal_format_`.
    VideoFormat no_signal_format_;

    mutable std::mutex mutex_;
    LiveSourceStatus status_;
    AudioTrackGetter audio_;
    std::optional<VideoFormat> format_;   ///< Of the latest decoded frame.
    std::optional<Time> connected_since_; ///< The time of the current connection's first frame.
    std::optional<Time> first_time_; ///< Of the first frame since `connect`, or of the stream that it reads.
    std::stop_source connection_;    ///< Ends the current connection,
    std::string failure_;            ///< for this reason.
    FrameProperties last_;
    Clock::time_point last_at_;
    Clock::time_point shown_at_ = Clock::now(); ///< When the latest picture or placeholder was sent.
    bool shows_placeholder_ = false;
    bool keeps_frame_rate_ = false;
    Clock::time_point late_at_; ///< When the next frame of the connection becomes late.
    bool was_late_ =
        false; ///< Placeholders have been sent since the connection's latest frame, which was late.

    std::jthread thread_;
    std::jthread placeholder_thread_; ///< Only for `keep_frame_rate`.
};

} // namespace pixelmill
