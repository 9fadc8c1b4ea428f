#pragma once

#include "filter/plan/arguments.hpp"
#include "filter/plan/vectorised_call.hpp"

namespace pixelmill {

/// A filter that is a file of OpenCL kernels. Their own signatures say how they are called.
class KernelFilter {
public:
    /// Builds the program, and adds nothing to the plan. Throws UsageError.
    KernelFilter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, bool vectorise);

    /// Whether its pictures have too few bits for HDR.
    [[nodiscard]] bool holds_8_bits() const;
    /// Adds one pass for each kernel. Throws UsageError.
    void add(Size input);

private:
    void require_known_parameters() const;
    /// The last pass that makes a picture, or null.
    [[nodiscard]] const KernelRoles* last_writer() const;
    /// Null if the kernel runs one work item at a time.
    [[nodiscard]] const LaneKernel* vectorised(const KernelRoles& roles) const;
    /// A pass with its range, but no arguments yet.
    [[nodiscard]] Pass launch_of(const KernelRoles& roles, Size input, Size size) const;
    [[nodiscard]] Fusion fusion_of(const KernelRoles& roles, Size input, Size size) const;
    /// Takes its input from the intermediate `source`, and returns the intermediate of the result. Where
    /// either is nothing, that picture is in the open pass.
    std::optional<int> add_pass(const KernelRoles& roles, std::optional<int> source, Size input, Size size);
    void add_measuring_pass(const KernelRoles& roles, std::optional<int> source, Size input, Size size);
    /// Gives the pass its arguments, and describes it in the plan's facts.
    void bind_all(Pass& pass, const KernelRoles& roles, std::optional<int> source, const Sizes& sizes,
                  Fusion fusion);
    /// Adds the passes that fill the kernel's colour planes, if it has any.
    void prepare_planes(const KernelRoles& roles, std::optional<int> source, const Sizes& sizes);
    int add_target(const KernelRoles& roles, Size size);
    Binding bind_input(const KernelRoles& roles, int source);
    void note_execution(const KernelRoles& roles, Fusion fusion);
    Binding bind(const KernelRoles& roles, const Argument& argument, const Geometry& geometry);
    Binding bind_picture(const Argument& argument, Layout layout);
    LocalMemory bind_local(const Argument& argument, const LaunchSettings& launch, const Sizes& sizes);
    void require_local_room(const Pass& pass) const;

    PlanBuilder& builder_;
    const Filter& filter_;
    const FilterSetup& setup_;
    KernelProgram program_;
    std::vector<KernelRoles> roles_; ///< Of each pass.
    Arguments arguments_;
    std::optional<ColourPlanes> input_planes_; ///< Of the pass that is being added.
    std::optional<ColourPlanes> output_planes_;
    std::map<std::string, PictureRef> pictures_; ///< Of the history, and of earlier passes.
};

} // namespace pixelmill
