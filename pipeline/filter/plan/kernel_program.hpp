#pragma once

#include "filter/builtin/filter_setup.hpp"
#include "filter/plan/plan_builder.hpp"
#include "filter/plan/vectorised_file.hpp"

namespace pixelmill {

/// Maps the image calls of a kernel onto pictures of this layout.
std::string image_prelude(Layout images);

/// A file of OpenCL kernels, built behind the image prelude that suits it.
struct KernelProgram {
    /// If all the filter's kernels are vectorised, this is not built, and only has their signatures.
    std::shared_ptr<const Program> program;
    std::optional<VectorisedFile> vectorised; ///< Nothing where the vectoriser was not asked.
    Layout images;                            ///< Of its `image2d_t` arguments.

    /// Throws UsageError with the compiler's messages.
    KernelProgram(Device& device, const Filter& filter, const FilterSetup& setup, Layout working,
                  bool vectorise = false);

    /// `name` itself, or that of the only kernel where it is empty. Throws UsageError if there is none such.
    [[nodiscard]] std::string kernel_name(const std::string& name) const;
};

} // namespace pixelmill
