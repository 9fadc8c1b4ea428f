#pragma once

#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

/// The pass of a short-form function that measures, around kernels/prelude/measuring_pass.cl. It is fused
/// with no filter, since a fused pass may work out a pixel twice. Its functions throw UsageError.
class MeasuringPass {
public:
    /// `code` runs over `size`, and may have loaded the current picture.
    MeasuringPass(PlanBuilder& builder, LanePass code, Size size)
        : builder_(builder), code_(std::move(code)), size_(size) {}

    [[nodiscard]] LanePass& code() { return code_; }

    // Each of these returns the expression for an argument.

    /// The `Sum` for the result or state of that name.
    std::string sum(const std::string& name);
    /// The `Luma` of the current picture.
    std::string luma();
    /// The same, as it was in the frame before.
    std::string previous_luma();

    /// Adds the pass to the plan, once `code` has its call.
    void emit() &&;

private:
    /// An intermediate, or the input, whose first plane has the luma of the current picture.
    int luma_plane();

    PlanBuilder& builder_;
    LanePass code_;
    Size size_;
    std::optional<int> luma_plane_;
    std::string sums_; ///< The body of PM_SUMS.
    bool sums_floats_ = false;
};

} // namespace pixelmill
