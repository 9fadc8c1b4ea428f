#include "filter/plan/kernel_program.hpp"

#include "filter/plan/compiler_log.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace pixelmill {
namespace {

std::string with_image_prelude(const FilterFile& file, Layout images) {
    std::string code = file.source.code;
    // A sampler at file scope may go without an address space, but the prelude's integer may not.
    for (auto at = file.outline.bare_samplers.rbegin(); at != file.outline.bare_samplers.rend(); ++at)
        code.insert(*at, "__constant ");
    return fmt::format("#define PM_TEXEL_GREY {:d}\n#define PM_TEXEL_DEEP {:d}\n",
                       images.texel == Texel::grey_float, images.texel == Texel::rgba16) +
           prelude_file(images.storage == Storage::image ? "image_real.cl" : "image_buffers.cl") +
           prelude_file("image_integers.cl") + code;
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

    // Behind a typedef, the driver does not tell the prelude's images from numbers.
    if (std::ranges::any_of(file.outline.typedefs,
                            [](const auto& alias) { return alias.second == "image2d_t"; }))
        images.storage = Storage::image;

    const bool has_images = file.outline.needs("").images;
    while (!program) {
        try {
            program =
                device.programs().build(has_images ? with_image_prelude(file, images) : file.source.code);
        } catch (const BuildError& error) {
            if (!has_images || images.storage == Storage::image || !device.info().images)
                throw BuildError("{}", explain_build_log(error.what(), {&file.source}));
            images.storage = Storage::image; // It may be the prelude that cannot serve this kernel.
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
