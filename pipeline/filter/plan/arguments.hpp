#pragma once

#include "filter/builtin/filter_setup.hpp"
#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

/// The numbers that an argument gets by its name, for one pass.
struct Geometry {
    Sizes sizes;
    std::map<std::string, int> layout; ///< Of a kernel's output: `stride` and the like.

    [[nodiscard]] std::optional<int> named(const std::string& name) const;
};

/// Finds the values of one filter's arguments, and describes each in the plan's facts.
/// Its functions throw UsageError, which says how to give a value.
class Arguments {
public:
    Arguments(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup)
        : builder_(builder), filter_(filter), setup_(setup) {}

    /// The value of a number, vector or array. It comes from the filter's host function, or else from a
    /// parameter, or else from a reserved name such as `width` or `time`.
    /// `role` is the name to look for, which is usually the argument's.
    Binding value(const Argument& argument, const std::string& role, const Geometry& geometry);
    /// Whether the host function has given this name a value, or the array whose length it names.
    [[nodiscard]] bool is_prepared(std::string name) const;
    /// Opens the side input that the user gave for this argument, and adds it to the plan.
    PictureRef picture_file(const Argument& argument, Layout layout);
    /// Only opens one.
    std::shared_ptr<SideInput> side_input(const Argument& argument, const SideInputAddress& address);

    /// Provides those of `previous`, `next`, `original` and `previous_output` that are in `taken`, each in
    /// its layout there. Call it before adding the filter's passes. The caller must have the filter's result
    /// written to `previous_output`.
    std::map<std::string, PictureRef> history(const std::map<std::string, Layout>& taken, Size input);
    /// Describes the picture that `history` provides under this name. Nothing for other names.
    static std::optional<std::string> history_meaning(const std::string& name);

    /// Selects the pass that later calls are about, and the function that it runs.
    void begin_pass(const FilterSetup::Pass& pass, const std::string& function);
    void describe(const Argument& argument, std::string meaning);
    /// Call it once the passes before this one are in the plan. Returns its facts, for the caller to add to.
    PlanFacts::Step& end_pass();

private:
    [[nodiscard]] std::optional<Numbers> given_numbers(const std::string& name, const NumberType& type,
                                                       bool array) const;
    [[nodiscard]] std::optional<std::pair<FilterSetup::Value, std::string>>
    find(const std::string& name, const NumberType& type, bool array, const Geometry& geometry) const;

    PlanBuilder& builder_;
    const Filter& filter_;
    const FilterSetup& setup_;
    const FilterSetup::Pass* pass_ = nullptr;
};

/// Plans the passes of a side input, which is turned upright like the main input. Without an output, the
/// result is the builder's current picture. Defined in planner.cpp.
PlanBuilder plan_side_input(const Engine& engine, const PlanRequest& request, Layout layout);

} // namespace pixelmill
