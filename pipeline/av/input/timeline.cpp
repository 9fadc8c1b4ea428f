#include "av/input/timeline.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

/// A smaller step back is jitter, which must not shift what follows.
constexpr Time least_step_back = std::chrono::milliseconds(250);

/// How far apart containers store sound and pictures of the same time.
constexpr Time interleaving = std::chrono::seconds(3);

} // namespace

bool Timeline::breaks(const Clock& clock, Time time) const {
    return clock.last &&
           (time < *clock.last - least_step_back || (options_.may_leap && time > clock.next + least_leap));
}

bool Timeline::sound_has_reached(Time time) const {
    return std::ranges::any_of(sounds_, [&](const auto& entry) {
        return entry.second.offset == picture_.offset &&
               std::chrono::abs(entry.second.next - time) < interleaving;
    });
}

Timeline::Placed Timeline::place_frame(std::optional<Time> stated, Time duration) {
    repeats_ = stated && stated == last_stated_ ? repeats_ + 1 : 0;
    last_stated_ = stated;

    Placed placed{.time = picture_.next};
    if (const bool stuck = repeats_ > 1; stated && !stuck) {
        const Time time = *stated + picture_.offset;
        const bool pause = time > picture_.next && sound_has_reached(time);
        if (breaks(picture_, time) && !pause) {
            picture_.offset = picture_.next - *stated;
            placed.after_break = true;
        } else if (picture_.last && time <= *picture_.last) {
            placed.time =
                *picture_.last + std::max(options_.tick, duration / 2); // Catches up within a few frames.
        } else {
            placed.time = time;
        }
    }
    picture_.last = placed.time;
    picture_.next = placed.time + duration;
    return placed;
}

Time Timeline::place_sound(int track, std::optional<Time> stated, Time duration) {
    Clock& clock = sounds_.try_emplace(track, Clock{.offset = picture_.offset}).first->second;
    Time time = clock.next;
    if (stated) {
        if (breaks(clock, *stated + clock.offset)) {
            clock.offset = clock.next - *stated;
            clock.adrift = true;
        }
        const Time with_picture = *stated + picture_.offset;
        if (clock.adrift && with_picture > clock.next - least_step_back &&
            with_picture < std::max(clock.next, picture_.next) + interleaving) {
            clock.offset = picture_.offset;
            clock.adrift = false;
        }
        time = *stated + clock.offset;
    }
    clock.last = time;
    clock.next = time + duration;
    return time;
}

} // namespace pixelmill
