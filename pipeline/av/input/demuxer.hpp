#pragma once

#include "av/input/arrival_watch.hpp"
#include "av/input/input_address.hpp"
#include "av/input/pipe_reader.hpp"
#include "av/url_access.hpp"

#include <deque>

namespace pixelmill {

/// Reads the packets of an input that holds video.
class Demuxer {
public:
    /// Opens and probes the input. Throws Error, and UsageError for a wrong format or option.
    /// Each packet of video that arrives extends the interrupt's deadline, as far as that allows.
    Demuxer(InputAddress address, Interrupt& interrupt);

    [[nodiscard]] const AVFormatContext& context() const { return *context_; }
    /// The track to filter: never cover art.
    [[nodiscard]] const AVStream& video() const { return *video_; }
    [[nodiscard]] AVRational frame_rate() const;
    /// Whether the input keeps its own pace.
    [[nodiscard]] bool live() const { return live_; }
    /// Whether a long gap in the timestamps is a break in the clock, rather than a pause.
    [[nodiscard]] bool may_jump() const;
    /// Whether the input is live and has no timestamps, like MJPEG. A frame's time is then when it arrives.
    [[nodiscard]] bool timed_by_arrival() const;
    /// Whether the input is one picture.
    [[nodiscard]] bool still() const;
    /// Whether the packet that was read last is all that the input holds, as for a camera's snapshot.
    [[nodiscard]] bool read_in_one_packet() const { return read_in_one_packet_; }

    /// The next packet, with its `time_base` set. Null at the end, on a failure and after an interrupt.
    OwnedPacket read();

    /// Why the packets ended before the input should have, or some were passed over, if that happened.
    [[nodiscard]] const std::optional<std::string>& failure() const {
        return access_.refused_certificate() ? access_.refused_certificate() : failure_;
    }

    /// From now on, `read` need yield only the video.
    void skip_side_tracks();

    /// Nearer to the beginning than this, reading is as good as seeking.
    static constexpr Time least_seek = std::chrono::seconds(1);

    [[nodiscard]] bool seekable() const;
    /// Moves to a keyframe before `time`, which is on the input's own clock. Returns false if it has found
    /// none: then the position is undefined, so open the input again.
    [[nodiscard]] bool seek(Time time);

private:
    static void close_context(AVFormatContext** context);
    void open();
    void probe();
    void choose_video();
    [[noreturn]] void fail(int code, const std::string& cause) const;
    void note_log_error(const std::string& message);
    [[nodiscard]] std::optional<std::string> find_failure(int code) const;
    std::optional<Time> next_keyframe_time();

    InputAddress address_;
    UrlAccess access_;
    Interrupt& interrupt_;
    ArrivalWatch arrivals_;
    std::optional<PipeReader> pipe_;
    Owned<AVFormatContext, close_context> context_;
    AVStream* video_ = nullptr;
    bool live_ = false;
    std::deque<OwnedPacket> read_ahead_; ///< Read while the input was opened, and not yet handed on.
    bool read_in_one_packet_ = false;

    bool short_at_end_ = false;  ///< libav logged an error, or cut a packet short, at the end of the bytes.
    std::int64_t video_end_ = 0; ///< In the video's ticks.
    std::optional<std::string> failure_;
};

} // namespace pixelmill
