#pragma once

#include "filter/plan/arguments.hpp"
#include "filter/plan/kernel_roles.hpp"

namespace pixelmill {

/// A filter that is a file of OpenCL kernels. Their own signatures say how they are called.
class KernelFilter {
public:
    /// Builds the program, and adds nothing to the plan. Throws UsageError.
    KernelFilter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup);

    /// Whether its pictures have too few bits for HDR.
    [[nodiscard]] bool holds_8_bits() const;
    /// Adds one pass for each kernel. Throws UsageError.
    void add(Size input);

private:
    void require_known_parameters() const;
    /// Returns the intermediate of the result.
    int add_pass(const KernelRoles& roles, int source, Size size);
    Binding bind(const KernelRoles& roles, const Argument& argument, const Geometry& geometry);
    Binding bind_picture(const Argument& argument, Layout layout);
    LocalMemory bind_local(const Argument& argument, const Geometry& geometry);
    void require_local_room(const Pass& pass) const;

    PlanBuilder& builder_;
    const Filter& filter_;
    const FilterSetup& setup_;
    KernelProgram program_;
    std::vector<KernelRoles> roles_; ///< Of each pass.
    Arguments arguments_;
    std::map<std::string, PictureRef> pictures_; ///< Of the history, and of earlier passes.
};

} // namespace pixelmill
