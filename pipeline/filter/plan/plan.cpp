#include "filter/plan/plan.hpp"

#include <algorithm>
#include <climits>

namespace pixelmill {
namespace {

struct Interval {
    int first = INT_MAX;
    int last = INT_MIN;

    void include(int value) {
        first = std::min(first, value);
        last = std::max(last, value);
    }
};

struct TrackUse {
    Interval passes;
    Interval ages; ///< How many frames behind the plan's input its pictures are used.
};

std::vector<TrackUse> track_uses(const Plan& plan, std::size_t track_count) {
    std::vector<TrackUse> uses(track_count);
    for (int number = 0; const Pass& pass : plan.passes) {
        const auto note = [&](const PictureRef& picture) {
            uses[picture.track].passes.include(number);
            uses[picture.track].ages.include(pass.delay - picture.frame);
        };
        for (const Binding& binding : pass.bindings)
            if (const auto* picture = std::get_if<PictureRef>(&binding))
                note(*picture);
        if (pass.start_from)
            note(*pass.start_from);
        ++number;
    }
    return uses;
}

} // namespace

void assign_surfaces(Plan& plan, const std::vector<SurfaceSpec>& tracks) {
    const std::vector<TrackUse> uses = track_uses(plan, tracks.size());
    std::vector<int> last_pass; // Of each surface.
    const auto add_surface = [&](std::size_t track, int until) {
        plan.tracks[track].push_back(static_cast<int>(plan.surfaces.size()));
        plan.surfaces.push_back(tracks[track]);
        last_pass.push_back(until);
    };

    plan.tracks.resize(tracks.size());
    for (std::size_t track = 0; track < tracks.size(); ++track) {
        const auto [youngest, oldest] = uses[track].ages;
        for (int age = youngest; youngest < oldest && age <= oldest; ++age) {
            add_surface(track, INT_MAX);
            const SurfaceSpec& spec = tracks[track];
            plan.memory += fmt::format("\n{}x{} {} {} {}", spec.size.width, spec.size.height,
                                       static_cast<int>(spec.texel), static_cast<int>(spec.storage), age);
        }
    }

    for (std::size_t track = 0; track < tracks.size(); ++track) {
        if (uses[track].ages.first != uses[track].ages.last)
            continue;
        const auto [first, last] = uses[track].passes;
        std::size_t free = 0;
        while (free < last_pass.size() && (last_pass[free] >= first || plan.surfaces[free] != tracks[track]))
            ++free;
        if (free == last_pass.size()) {
            add_surface(track, last);
        } else {
            plan.tracks[track] = {static_cast<int>(free)};
            last_pass[free] = last;
        }
    }
}

const PlanFacts& facts_of(const Plan& plan) {
    return plan.facts;
}

} // namespace pixelmill
