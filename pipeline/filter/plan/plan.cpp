#include "filter/plan/plan.hpp"

#include <algorithm>
#include <climits>
#include <span>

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

/// When an intermediate's pixels are needed.
struct Lifetime {
    Interval passes;
    Interval ages; ///< How many frames behind the plan's newest input frame they are used.
    bool from_side_input = false;
};

std::vector<Lifetime> lifetimes_of(const Plan& plan, std::size_t intermediate_count) {
    std::vector<Lifetime> lifetimes(intermediate_count);
    for (const Pass& pass : plan.passes)
        for (const Binding& binding : pass.bindings)
            if (const auto* picture = std::get_if<PictureRef>(&binding); picture && pass.side_input)
                lifetimes[picture->intermediate].from_side_input = true;

    for (int number = 0; const Pass& pass : plan.passes) {
        const auto use = [&](const PictureRef& picture) {
            Lifetime& lifetime = lifetimes[picture.intermediate];
            lifetime.passes.include(number);
            lifetime.ages.include(lifetime.from_side_input ? 0 : pass.delay - picture.frame);
            // A side input's result may be read for many frames, so it cannot share a surface.
            if (lifetime.from_side_input && !pass.side_input)
                lifetime.passes = {0, INT_MAX};
        };
        for (const Binding& binding : pass.bindings)
            if (const auto* picture = std::get_if<PictureRef>(&binding))
                use(*picture);
        if (pass.start_from)
            use(*pass.start_from);
        ++number;
    }
    // When a frame is decided on, the one before it may still be read.
    for (const PlannedRetiming& end : plan.retimings) {
        Interval& ages = lifetimes[end.picture].ages;
        ages.include(end.delay);
        ages.include(end.delay + end.unread_frames() + end.retiming.later_frames + 1);
    }
    if (plan.carried) {
        int waiting = 0; // Frames, in all the queues that follow its stage.
        for (const PlannedRetiming& end : std::span(plan.retimings).subspan(plan.carried->stage))
            waiting += end.unread_frames() + end.retiming.later_frames + 1;
        // After a filter that drops frames, those that wait reach further back.
        Interval& ages = lifetimes[plan.carried->picture].ages;
        int reach = ages.last - ages.first + waiting;
        for (const PlannedRetiming& end : std::span(plan.retimings).subspan(plan.carried->stage))
            reach += end.retiming.rate.value() < 1 ? reach / 2 + 1 : 0;
        ages.include(ages.first + reach);
    }
    return lifetimes;
}

} // namespace

void assign_surfaces(Plan& plan, const std::vector<SurfaceSpec>& intermediates) {
    const std::vector<Lifetime> lifetimes = lifetimes_of(plan, intermediates.size());
    std::vector<int> last_pass; // That uses each surface.
    const auto add_surface = [&](std::size_t intermediate, int until) {
        plan.surfaces_of[intermediate].push_back(static_cast<int>(plan.surfaces.size()));
        plan.surfaces.push_back(intermediates[intermediate]);
        last_pass.push_back(until);
    };

    // An intermediate that is used for several frames at once gets a surface for each of them.
    plan.surfaces_of.resize(intermediates.size());
    for (std::size_t i = 0; i < intermediates.size(); ++i) {
        const auto [youngest, oldest] = lifetimes[i].ages;
        for (int age = youngest; youngest < oldest && age <= oldest; ++age) {
            add_surface(i, INT_MAX);
            const SurfaceSpec& spec = intermediates[i];
            plan.history_key +=
                fmt::format("\n{}x{} {} {} {} {}", spec.size.width, spec.size.height,
                            static_cast<int>(spec.texel), static_cast<int>(spec.storage), spec.margin, age);
        }
    }

    // Each of the others takes the first surface of its kind that is no longer in use.
    for (std::size_t i = 0; i < intermediates.size(); ++i) {
        if (lifetimes[i].ages.first != lifetimes[i].ages.last)
            continue;
        const auto [first, last] = lifetimes[i].passes;
        std::size_t free = 0;
        while (free < last_pass.size() &&
               (last_pass[free] >= first || plan.surfaces[free] != intermediates[i]))
            ++free;
        if (free == last_pass.size()) {
            add_surface(i, last);
        } else {
            plan.surfaces_of[i] = {static_cast<int>(free)};
            last_pass[free] = last;
        }
    }
}

std::size_t Plan::stage_of(int pass_delay) const {
    return std::ranges::count_if(retimings,
                                 [&](const PlannedRetiming& end) { return end.delay < pass_delay; });
}

const PlanFacts& facts_of(const Plan& plan) {
    return plan.facts;
}

} // namespace pixelmill
