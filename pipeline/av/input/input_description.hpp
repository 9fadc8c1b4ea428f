#pragma once

#include "av/container_info.hpp"
#include "av/input/demuxer.hpp"

namespace pixelmill {

/// The part of an input that is read, on the input's own clock.
struct Excerpt {
    Time beginning{}; ///< Of the whole input.
    Time origin{};    ///< What becomes time 0.
    std::optional<Time> duration;
    bool cut_at_start = false;
    Time first_frame{};
    std::optional<Time> video_end; ///< Frames from here on are left out.
};

/// Opens an input, and moves to a keyframe before `start`, which counts from its beginning.
std::unique_ptr<Demuxer> open_demuxer(const InputAddress& address, Interrupt& interrupt,
                                      std::optional<Time> start);

/// Nothing for a timestamp that is missing or absurd.
std::optional<Time> stated_time(std::int64_t ticks, AVRational base);

/// A frame's duration, from the ticks that the input states for it.
Time frame_length(const Demuxer& demuxer, std::int64_t ticks);

/// Converts a time on the input's own clock to the time of a frame.
inline Time on_frame_clock(Time time, Time origin, AVRational clock) {
    return to_time(to_ticks(time - origin, clock), clock);
}

/// Where the input's own clock starts.
Time beginning_of(const Demuxer& demuxer);

/// A time base in which the frames' times are whole numbers, and which every muxer accepts.
AVRational frame_clock(const Demuxer& demuxer);

SourceInfo describe_input(const InputAddress& address, const Demuxer& demuxer, const Excerpt& excerpt);

} // namespace pixelmill
