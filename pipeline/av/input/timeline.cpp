#include "av/input/timeline.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

/// A smaller step back is jitter, which must not shift what follows.
constexpr Time least_step_back = std::chrono::milliseconds(250);

/// How far apart containers store audio and pictures of the same time.
constexpr Time interleaving = std::chrono::seconds(3);

} // namespace

bool Timeline::breaks(const Clock& clock, Time time) const {
    return clock.last &&
           (time < *clock.last - least_step_back || (options_.may_jump && time > clock.next + least_jump));
}

bool Timeline::audio_has_reached(Time time) const {
    return std::ranges::any_of(audio_, [&](const auto& entry) {
        return entry.second.offset == video_.offset &&
               std::chrono::abs(entry.second.next - time) < interleaving;
    });
}

Timeline::Placed Timeline::place_frame(std::optional<Time> stated, Time duration) {
    repeats_ = stated && stated == last_stated_ ? repeats_ + 1 : 0;
    last_stated_ = stated;

    Placed placed{.time = video_.next};
    if (const bool stuck = repeats_ > 1; stated && !stuck) {
        const Time time = *stated + video_.offset;
        const bool pause = time > video_.next && audio_has_reached(time);
        if (breaks(video_, time) && !pause) {
            video_.offset = video_.next - *stated;
            placed.after_break = true;
        } else if (video_.last && time <= *video_.last) {
            placed.time =
                *video_.last + std::max(options_.tick, duration / 2); // Catches up within a few frames.
        } else {
            placed.time = time;
        }
    }
    video_.last = placed.time;
    video_.next = placed.time + duration;
    return placed;
}

Time Timeline::place_audio(int track, std::optional<Time> stated, Time duration) {
    Clock& clock = audio_.try_emplace(track, Clock{.offset = video_.offset}).first->second;
    Time time = clock.next;
    if (stated) {
        if (breaks(clock, *stated + clock.offset)) {
            clock.offset = clock.next - *stated;
            clock.jumped = true;
        }
        const Time with_picture = *stated + video_.offset;
        if (clock.jumped && with_picture > clock.next - least_step_back &&
            with_picture < std::max(clock.next, video_.next) + interleaving) {
            clock.offset = video_.offset;
            clock.jumped = false;
        }
        time = *stated + clock.offset;
    }
    clock.last = time;
    clock.next = time + duration;
    return time;
}

} // namespace pixelmill
