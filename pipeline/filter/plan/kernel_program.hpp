#pragma once

#include "filter/builtin/filter_setup.hpp"
#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

/// A file of OpenCL kernels, built behind the image prelude that suits it.
struct KernelProgram {
    std::shared_ptr<const Program> program;
    Layout images; ///< Of its `image2d_t` arguments.

    /// Throws UsageError with the compiler's messages.
    KernelProgram(Device& device, const Filter& filter, const FilterSetup& setup, Layout working);

    /// `name` itself, or that of the only kernel where it is empty. Throws UsageError if there is none such.
    [[nodiscard]] std::string kernel_name(const std::string& name) const;
};

} // namespace pixelmill
