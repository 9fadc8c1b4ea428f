#pragma once

#include "av/input/input.hpp"
#include "core/waiting.hpp"

namespace pixelmill {

struct Track;

/// Returns the audio track that a live stream's packets belong to, or null if it has none. Thread-safe.
using AudioTrackGetter = std::function<std::shared_ptr<const Track>()>;

/// A live input is late when its next frame is overdue by this much. It is still connected, and may go on.
inline constexpr Time most_lateness = std::chrono::seconds(2);

enum class Pace {
    exact,     ///< Files: as the timestamps say.
    segments,  ///< HLS: 0.5% faster, in case the sender's clock runs fast.
    catch_up,  ///< Cameras: 25% faster, which spreads out bursts and then catches up.
    immediate, ///< Another stream or a polled picture, which is paced already.
};

/// Says when to send each frame of a source.
class Pacer {
public:
    explicit Pacer(Pace pace) : pace_(pace) {}

    /// When to send a frame whose timestamp is `step` after the previous one.
    Clock::time_point due(Time step, Clock::time_point now) {
        if (pace_ == Pace::immediate)
            return now;
        const double speed = pace_ == Pace::catch_up ? 1.25 : pace_ == Pace::segments ? 1.005 : 1;
        // After a late frame the next ones come earlier, but by at most `slack`, so there is no burst.
        const Time slack = pace_ == Pace::catch_up ? Time{} : step / 2;
        last_ = std::max(last_ + std::chrono::round<Time>(step / speed), now - slack);
        return last_;
    }

    /// Whether `step` is a jump in a live source's timestamps, rather than time that has passed.
    [[nodiscard]] bool is_clock_jump(Time step, Clock::time_point now) const {
        const bool trusted = pace_ != Pace::catch_up && pace_ != Pace::segments;
        return !trusted && last_ + step > now + std::chrono::seconds(5);
    }

private:
    Pace pace_;
    Clock::time_point last_;
};

/// One connection to an input.
struct InputConnection {
    enum class AtEnd { reconnect, repeat, finish };

    std::unique_ptr<Source> source;
    Pace pace = Pace::catch_up;
    AtEnd at_end = AtEnd::reconnect;
    AudioTrackGetter audio;
    bool keeps_times = false; ///< Its frames are another stream's, and their times are not shifted.
};

/// Makes a connection, or throws. It must return soon after the token is stopped.
using InputOpener = std::function<InputConnection(const std::stop_token&)>;

/// A stream's `fps`, or 0 if it has none. It can change while the stream is connected.
using PollRate = std::shared_ptr<const std::atomic<double>>;

struct ConnectionOptions {
    InputOptions input;
    Time timeout{}; ///< The longest wait for a frame. HLS gets at least three segments.
    bool loop = false;
    PollRate poll_rate; ///< For a URL that gives a single picture.
};

/// Opens a camera, URL, file or `test:`, with a deadline on every call. Throws Error.
InputConnection open_connection(ConnectionOptions options, const std::stop_token& stop);

/// How many threads a live decoder or encoder gets. They split each frame into slices, which gains little
/// beyond a few threads.
int live_codec_threads();

} // namespace pixelmill
