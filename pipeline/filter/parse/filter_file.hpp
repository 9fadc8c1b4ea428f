#pragma once

#include "compiler/outline.hpp"
#include "compute/texel.hpp"
#include "filter/parse/named_buffer.hpp"
#include "filter/parse/parameter.hpp"
#include "filter/parse/source_text.hpp"

#include <memory>

namespace pixelmill {

struct ShaderFile;

/// How a kernel is launched, where the user has said so.
struct LaunchSettings {
    Extent range;
    Extent group;
    std::map<std::string, std::string> local_elements; ///< An expression for each `__local` argument.
};

/// A filter's code, and what its `//!` lines say. docs/kernels.md describes each line.
struct FilterFile {
    struct Pass {
        std::string function;
        Extent size;
        std::optional<Texel> texel;
        LaunchSettings launch; ///< From the lines after its own.
    };

    SourceText source;
    Outline outline;
    bool built_in = false;
    std::shared_ptr<const ShaderFile> shader; ///< If its code is GLSL. It then has no outline and no passes.

    std::string description;
    std::string example;
    std::vector<Parameter> parameters;
    std::vector<NamedBuffer> buffers; ///< Its results and its state.
    std::vector<Pass> passes;
    Extent size;
    std::string host; ///< The name of the C++ function that sets the filter up; see builtin/.
    bool makes_alpha = false;
    bool keeps_grey = false;
    bool hides_areas = false;      ///< It is a mask, so no thumbnail or second track may be copied.
    bool changes_geometry = false; ///< A 360° or stereo layout no longer fits its result.
    /// Its host function may set up a Retiming. Its result, if it has one, is for that alone.
    bool changes_timing = false;
    bool expects_sdr = false;
    bool expects_fields = false;
    bool ycbcr = false; ///< Its pixels hold Y, Cb and Cr in place of red, green and blue.
    bool planes_separate =
        false; ///< On YUV video it may be called for luma and for chroma, each at its own size.
    bool planes_together = false; ///< On YUV video it may be called for whole pixels of Y, Cb and Cr.

    // For files of OpenCL kernels.
    std::string input;
    std::string output;
    LaunchSettings launch; ///< From the lines before the first pass, which hold for every pass.
    bool grey = false;
    bool rgb = false;
    bool planar = false;

    /// Throws UsageError, which names the file and line.
    FilterFile(SourceText text, bool is_built_in);

    /// A built-in's name, or a path that starts at `folder`. Throws UsageError.
    static std::shared_ptr<const FilterFile> find(const std::string& name,
                                                  const std::filesystem::path& folder = {});

    [[nodiscard]] const Parameter* parameter(std::string_view name) const;
    [[nodiscard]] const NamedBuffer* buffer(std::string_view name) const;
    /// Whether a function that the filter runs has an argument of this name. `kernel` is the chosen one, if
    /// any.
    [[nodiscard]] bool has_argument(const std::string& name,
                                    const std::optional<std::string>& kernel = {}) const;
    /// Whether it holds functions over `Pixel`, which are fused and vectorised, rather than OpenCL kernels.
    [[nodiscard]] bool short_form() const { return !outline.has_kernels && !shader; }
    /// Whether its short form is written for one pixel, and so needs the vectoriser to run on 16 lanes.
    [[nodiscard]] bool scalar_style() const { return outline.scalar_style && !built_in; }
};

} // namespace pixelmill
