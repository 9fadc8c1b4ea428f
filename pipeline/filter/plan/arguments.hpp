#pragma once

#include "filter/builtin/filter_setup.hpp"
#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

/// The numbers that the host knows by name for one pass, such as `width`.
using Geometry = std::map<std::string, double>;

Geometry geometry_of(Size input, Size output);

/// Finds the values of one filter's arguments, and notes in the plan's facts what each got.
/// Its functions throw UsageError, which says how to give a value.
class Arguments {
public:
    Arguments(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup)
        : builder_(builder), filter_(filter), setup_(setup) {}

    /// A number, vector or array: from the host function, a parameter, or what the host knows by name.
    /// `role` is the name to look for, which is usually the argument's.
    Binding value(const Argument& argument, const std::string& role, const Geometry& geometry);
    /// The picture file that the parameter of this name gives.
    PictureRef picture_file(const Argument& argument, Layout layout);

    /// The pictures that filters know by name, for those that a filter takes, each in the layout that it
    /// wants. Call it before the filter's passes. The caller has `previous_output` written.
    std::map<std::string, PictureRef> history(const std::map<std::string, Layout>& taken, Size input);
    /// Whether `history` can give a picture of this name, and what it is.
    static std::optional<std::string> history_meaning(const std::string& name);

    /// Later calls are for this pass, which runs `function`.
    void begin_pass(const FilterSetup::Pass& pass, const std::string& function);
    void describe(const Argument& argument, std::string meaning);

private:
    [[nodiscard]] std::optional<Numbers> given_numbers(const std::string& name, const NumberType& type,
                                                       bool array) const;
    [[nodiscard]] std::optional<std::pair<FilterSetup::Value, std::string>>
    find(const std::string& name, const NumberType& type, bool array, const Geometry& geometry) const;

    PlanBuilder& builder_;
    const Filter& filter_;
    const FilterSetup& setup_;
    const FilterSetup::Pass* pass_ = nullptr;
    std::string function_;
};

/// Adds a picture to the plan as a side input, and returns the intermediate that holds it. Defined in
/// planner.cpp, which converts it and turns it upright as it does the main input.
int add_picture_input(PlanBuilder& builder, Frame picture, Layout layout);

} // namespace pixelmill
