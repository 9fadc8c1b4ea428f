#pragma once

#include "filter/plan/arguments.hpp"
#include "filter/plan/kernel_program.hpp"
#include "filter/plan/planar_roles.hpp"

namespace pixelmill {

/// Which arguments of a kernel are pictures, and which of those it reads and writes. docs/kernels.md has the
/// rules.
struct KernelRoles {
    std::string kernel;
    Signature signature; ///< With typedefs resolved.
    std::map<std::string, Layout> pictures;
    /// Empty if the kernel makes its picture from nothing, and `output` if it works in place.
    std::string input;
    std::string output; ///< Empty if it only measures.
    PlanarRoles planes; ///< `input` and `output` are then the first of theirs.
    LaunchSettings launch;

    KernelRoles() = default;
    /// Throws UsageError if the kernel has nothing to write to.
    KernelRoles(const KernelProgram& program, const Filter& filter, const FilterSetup& setup,
                const FilterSetup::Pass& pass);

    [[nodiscard]] bool measures() const { return output.empty(); }
    [[nodiscard]] const Argument& output_argument() const;
    /// The sizes, and how the output is laid out.
    [[nodiscard]] Geometry geometry(Sizes sizes) const;
    /// The statement that turns what the kernel wrote into a colour from 0 to 1. Empty if it is one already.
    [[nodiscard]] std::string result_conversion() const;
    /// Adds what is known of the kernel and its launch to its facts.
    void describe(PlanFacts::Step& step, const Pass& pass, const Filter& filter) const;

private:
    /// Gives the planes their layouts, and makes the first of each side its picture.
    void adopt_planes(const Filter& filter);
};

} // namespace pixelmill
