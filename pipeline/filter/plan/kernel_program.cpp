#include "filter/plan/kernel_program.hpp"

#include "filter/plan/compiler.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace pixelmill {
namespace {

std::string unrolled_code(const FilterFile& file) {
    std::set<Edit> edits = file.outline.unroll_edits;
    edits.insert(file.outline.image_edits.begin(), file.outline.image_edits.end());
    return edited(file.source.code, edits);
}

/// Whether passes ask for floats and for nothing else, and the others can be rounded after they have run.
bool suits_float_buffers(const Filter& filter, const FilterSetup& setup) {
    const auto with_texel = [&](std::optional<Texel> texel) {
        return std::ranges::count(setup.passes, texel, &FilterSetup::Pass::texel);
    };
    const auto floats = with_texel(Texel::rgba_float);
    return floats > 0 && floats + with_texel(std::nullopt) == std::ssize(setup.passes) &&
           (setup.passes.back().texel || !filter.file().has_argument("previous_output"));
}

} // namespace

std::string image_prelude(Layout images) {
    return fmt::format(
               "#define PM_TEXEL_GREY {:d}\n#define PM_TEXEL_DEEP {:d}\n#define PM_TEXEL_FLOAT {:d}\n",
               images.texel == Texel::grey_float, images.texel == Texel::rgba16,
               images.texel == Texel::rgba_float) +
           prelude_file(images.storage == Storage::image ? "image_real.cl" : "image_buffers.cl") +
           prelude_file("image_integers.cl");
}

KernelProgram::KernelProgram(Device& device, const Filter& filter, const FilterSetup& setup, Layout working,
                             bool vectorise)
    : images(working) {
    const FilterFile& file = filter.file();
    const auto& passes = setup.passes;
    if (filter.on_grey())
        images.texel = Texel::grey_float;
    else if (std::ranges::any_of(
                 passes, [&](const auto& pass) { return file.outline.needs(pass.function).integer_pixels; }))
        images.texel = Texel::rgba8;
    const Texel usual = images.texel;
    // The buffer prelude knows one texel for all the images of a program.
    if (images.storage != Storage::image && usual == working.texel && suits_float_buffers(filter, setup)) {
        images.texel = Texel::rgba_float;
    } else if (std::ranges::any_of(passes, [](const auto& pass) { return pass.texel.has_value(); })) {
        if (!device.info().images)
            throw UsageError("a kernel's pass with `as` needs images, which {} lacks", device.info().name);
        images.storage = Storage::image;
    }

    const bool has_images = file.outline.file_needs.images;
    const std::string code = edited(file.source.code, file.outline.image_edits);
    if (vectorise && device.works_in_host_memory() && images.storage != Storage::image) {
        vectorised.emplace((has_images ? image_prelude(images) : "") + code);
        if (std::ranges::all_of(passes, [&](const auto& pass) { return vectorised->find(pass.function); }))
            program = vectorised->describe(device.info());
    }
    // A kernel that fails behind the preludes gets a second try, as it is and with real images.
    for (bool plain = images.storage == Storage::image; !program; plain = true) {
        if (plain && has_images && device.info().images)
            images = {usual, Storage::image};
        std::string prelude = has_images ? image_prelude(images) : "";
        if (images.storage == Storage::image && file.outline.file_needs.images_3d)
            prelude.insert(0, prelude_file("image_3d.cl"));
        try {
            program = compile(device, device.is_cpu() && !plain
                                          ? prelude_file("cpu_maths.cl") + prelude + unrolled_code(file)
                                          : prelude + code);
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
