#pragma once

#include "media/companions.hpp"
#include "media/demuxer.hpp"

namespace pixelmill {

/// The part of an input that is read, on the input's own clock.
struct Excerpt {
    Time beginning{}; ///< Of the whole input.
    Time origin{};    ///< What becomes time 0.
    std::optional<Time> duration;
    bool cut_at_start = false;
};

/// Where the input's own clock starts.
Time beginning_of(const Demuxer& demuxer);

/// A clock on which the frames' times are whole, and which every muxer can count in.
AVRational frame_clock(const Demuxer& demuxer);

SourceInfo describe_input(const InputAddress& address, const Demuxer& demuxer, const Excerpt& excerpt);

} // namespace pixelmill
