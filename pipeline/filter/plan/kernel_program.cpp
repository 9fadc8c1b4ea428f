#include "filter/plan/kernel_program.hpp"

#include "filter/plan/compiler.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace pixelmill {
namespace {

std::string with_image_prelude(const FilterFile& file, Layout images) {
    std::string prelude =
        fmt::format("#define PM_TEXEL_GREY {:d}\n#define PM_TEXEL_DEEP {:d}\n",
                    images.texel == Texel::grey_float, images.texel == Texel::rgba16) +
        prelude_file(images.storage == Storage::image ? "image_real.cl" : "image_buffers.cl") +
        prelude_file("image_integers.cl");
    std::string code = file.source.code;
    // Drivers do not know an image argument behind a typedef, so that becomes a macro.
    for (const Outline::ImageAlias& alias : file.outline.image_aliases) {
        prelude += fmt::format("#define {} {} image2d_t\n", alias.name,
                               alias.written ? "__write_only" : "__read_only");
        std::replace_if(
            code.begin() + alias.start, code.begin() + alias.end, [](char c) { return c != '\n'; }, ' ');
    }
    // A sampler at file scope may go without an address space, but the prelude's integer may not.
    for (auto at = file.outline.bare_samplers.rbegin(); at != file.outline.bare_samplers.rend(); ++at)
        code.insert(*at, "__constant ");
    return prelude + code;
}

/// What makes a kernel faster on a CPU, and changes none of its results beyond rounding.
std::string cpu_prelude(const FilterFile& file) {
    // PoCL unrolls no loop unasked. This asks for those of constant length, such as a window's;
    // a second wish for one loop would be an error.
    const auto says = [&](const char* words) { return file.source.code.find(words) != std::string::npos; };
    return prelude_file("cpu_maths.cl") + (says("unroll") || says("clang loop")
                                               ? ""
                                               : "#define for _Pragma(\"clang loop unroll(full)\") for\n");
}

} // namespace

KernelProgram::KernelProgram(Device& device, const Filter& filter, const Preparation& preparation,
                             Layout working)
    : images(working) {
    const FilterFile& file = filter.file();
    const auto& passes = preparation.passes;
    if (filter.on_grey())
        images.texel = Texel::grey_float;
    else if (std::ranges::any_of(
                 passes, [&](const auto& pass) { return file.outline.needs(pass.function).integer_pixels; }))
        images.texel = Texel::rgba8;
    // The buffer prelude knows one texel for all the images of a program.
    if (std::ranges::any_of(passes, [](const auto& pass) { return pass.texel.has_value(); })) {
        if (!device.info().images)
            throw UsageError("a kernel's pass with `as` needs images, which {} lacks", device.info().name);
        images.storage = Storage::image;
    }

    const bool has_images = file.outline.needs("").images;
    // A kernel that fails behind the preludes gets a second try, as it is and with real images.
    for (bool plain = images.storage == Storage::image; !program; plain = true) {
        if (plain && has_images && device.info().images)
            images.storage = Storage::image;
        try {
            program = compile(device, (device.is_cpu() && !plain ? cpu_prelude(file) : "") +
                                          (has_images ? with_image_prelude(file, images) : file.source.code));
        } catch (const BuildError&) {
            if (plain)
                throw;
        }
    }
}

std::string KernelProgram::kernel_name(const std::string& name) const {
    std::vector<std::string> names;
    std::ranges::transform(program->kernels, std::back_inserter(names),
                           [](const auto& kernel) { return kernel.first; });
    if (program->kernels.contains(name))
        return name;
    if (names.empty())
        throw UsageError("the file defines no __kernel");
    if (!name.empty())
        throw UsageError("there is no kernel '{}'; the file has {}", name, fmt::join(names, ", "));
    if (names.size() > 1)
        throw UsageError(
            "the file has several kernels ({}): choose one with kernel=NAME, or list them in order "
            "in `//! pass NAME` lines",
            fmt::join(names, ", "));
    return names[0];
}

} // namespace pixelmill
