// A chain with `from=`, `to=` or keyframes has no single plan. `make_plan` plans it once with every filter
// acting, which checks it and settles the formats, and PlanRunner asks the timeline for the plan of each
// step.
//
// Planning again builds no program, except the first time that other passes are needed. So a filter costs
// nothing outside its span, and a value from keyframes gives exactly the picture of that value written alone.
#pragma once

#include "filter/builtin/filter_setup.hpp"
#include "filter/plan/plan.hpp"

#include <mutex>

namespace pixelmill {

/// Lets the plans of one timeline share their filters' setups, with the fonts, tables and files behind them.
class SetupCache {
public:
    /// `place` tells the filter from others with the same text. Only its latest values are remembered.
    FilterSetup set_up(const std::string& place, const Filter& filter, const FilterContext& context);

private:
    struct Entry {
        VideoFormat input;
        std::string timed_state;
        FilterSetup setup;
    };
    std::map<std::string, std::vector<Entry>> entries_;
};

/// Thread-safe.
class PlanTimeline {
public:
    /// What must be forgotten between two frames.
    enum class Cut { nothing, frames, frames_and_state };

    /// The plan with every filter acting, which has the timeline. Throws as `make_plan` does.
    static Plan plan_whole(const Engine& engine, PlanRequest request);

    PlanTimeline(const Engine& engine, PlanRequest request, const Plan& whole);

    /// No picture may pass the start or end of a mask's span, in either direction. A filter that keeps frames
    /// needs a cut too, since the plans on its two sides keep different ones.
    [[nodiscard]] Cut cut_between(Time earlier, Time later) const;

    /// `time_at` gives the time of the frame that passes with a certain delay work on. No cut may lie among
    /// the input frames of those. While the filters' values stay the same, so does the result. Throws as
    /// `make_plan` does.
    [[nodiscard]] std::shared_ptr<const Plan> plan_for(const std::function<Time(int delay)>& time_at) const;

private:
    void build_programs() const;

    const Engine& engine_;
    const PlanRequest request_;
    const std::vector<TimedFilter> timed_;
    const Size output_size_;
    const std::size_t result_bytes_;

    mutable std::mutex mutex_;
    mutable std::string latest_state_;
    mutable std::shared_ptr<const Plan> latest_;
};

/// Plans a chain as it is, with no timeline. It clears `vectorise` if vector code cannot be used. Defined in
/// planner.cpp.
Plan plan_without_timeline(const Engine& engine, PlanRequest& request);

} // namespace pixelmill
