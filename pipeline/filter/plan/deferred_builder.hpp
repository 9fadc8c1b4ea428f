#pragma once

#include "filter/builtin/filter_setup.hpp"
#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

/// Adds the passes of filters that have been set up to a plan.
///
/// A chain runs on planes if all its filters can, and an output takes such planes. That is known only once
/// the outputs have chosen their formats, so the work is put off for as long as planes are possible.
class DeferredBuilder {
public:
    /// `request` must outlive it.
    DeferredBuilder(const Engine& engine, const PlanRequest& request, Storage storage);

    /// Until `start`, it lacks the work that has been put off.
    [[nodiscard]] PlanBuilder& builder() { return builder_; }
    /// After `start`: whether the chain runs on planes.
    [[nodiscard]] bool planes_possible() const { return planes_possible_; }
    /// It has no effect after `start`.
    void rule_out_planes() { planes_possible_ = planes_possible_ && started_; }

    // These two act now, or else at `start`.
    void add_filter(const Filter& filter, FilterSetup setup, const Sizes& sizes);
    void add_work(std::function<void()> work);

    /// Does the work that has been put off. Only the first call chooses between planes and RGBA.
    void start(bool planes_wanted);
    void end_pass_unless_fusing();

private:
    void build_filter(const Filter& filter, const FilterSetup& setup, const Sizes& sizes);
    void note_timed_filter(const Filter& filter, const FilterSetup& setup, int own_delay, bool keeps_frames);

    const PlanRequest& request_;
    PlanBuilder builder_;
    bool planes_possible_;
    bool started_ = false;
    std::vector<std::function<void()>> postponed_;
    std::string upstream_; ///< Identifies the code and values of the filters so far.
};

} // namespace pixelmill
