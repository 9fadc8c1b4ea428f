#pragma once

#include "core/time.hpp"

#include <map>
#include <optional>

namespace pixelmill {

/// Repairs an input's timestamps. Frames get rising times, also where theirs are missing, repeat or jump.
/// Audio follows the video across a jump, so that the two stay in step.
class Timeline {
public:
    struct Options {
        Time tick{1};          ///< The least step between two frames.
        bool may_jump = false; ///< Whether a long gap is a break in the clock, as in MPEG-TS, or a pause.
    };

    struct Placed {
        Time time{};
        bool after_break = false;
    };

    static constexpr Time least_jump = std::chrono::seconds(10);

    explicit Timeline(Options options) : options_(options) {}

    /// Takes the frames in the order in which they are shown.
    Placed place_frame(std::optional<Time> stated, Time duration);

    /// Takes each track's packets in order.
    Time place_audio(int track, std::optional<Time> stated, Time duration);

    /// For subtitles and data, whose gaps mean nothing.
    [[nodiscard]] Time place_sparse(Time stated) const { return stated + video_.offset; }

private:
    struct Clock {
        Time offset{};
        std::optional<Time> last;
        Time next{};
        bool jumped = false; ///< Audio that has jumped, and waits for the video to do the same.
    };

    [[nodiscard]] bool breaks(const Clock& clock, Time time) const;
    [[nodiscard]] bool audio_has_reached(Time time) const;

    Options options_;
    Clock video_;
    std::optional<Time> last_stated_;
    int repeats_ = 0;
    std::map<int, Clock> audio_;
};

} // namespace pixelmill
