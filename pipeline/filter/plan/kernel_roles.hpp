#pragma once

#include "filter/plan/kernel_program.hpp"

namespace pixelmill {

/// Which arguments of a kernel are pictures, and which of those it reads and writes. docs/kernels.md has the
/// rules.
struct KernelRoles {
    std::string kernel;
    Signature signature; ///< With typedefs resolved.
    std::map<std::string, Layout> pictures;
    /// Empty if the kernel makes its picture from nothing, and `output` if it works in place.
    std::string input;
    std::string output;

    /// Throws UsageError if the kernel has nothing to write to.
    KernelRoles(const KernelProgram& program, const Filter& filter, const FilterSetup& setup,
                const FilterSetup::Pass& pass);
};

} // namespace pixelmill
