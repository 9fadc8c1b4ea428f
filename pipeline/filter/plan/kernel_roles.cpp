#include "filter/plan/kernel_roles.hpp"

#include "filter/plan/arguments.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

bool is_image(const Argument& argument) {
    return argument.type == "image2d_t" || argument.type == "pm_image";
}

/// What a pointer of this type holds, if it is taken for a picture.
std::optional<Texel> buffer_texel(const Argument& argument, bool grey) {
    static const std::map<std::string_view, Texel> texels{
        {"uchar", Texel::rgba8},      {"uchar4", Texel::rgba8}, {"char", Texel::rgba8},
        {"char4", Texel::rgba8},      {"uint", Texel::rgba8},   {"ushort4", Texel::rgba16},
        {"float4", Texel::rgba_float}};
    if (argument.space != Argument::Space::global)
        return std::nullopt;
    if (grey && argument.type == "float")
        return Texel::grey_float;
    const auto texel = texels.find(argument.type);
    return texel == texels.end() ? std::nullopt : std::optional(texel->second);
}

bool is_written(const Argument& argument) {
    return argument.type == "pm_image" ? argument.is_volatile : argument.writable;
}

bool sounds_like_output(std::string_view name) {
    return name.starts_with("out") || name.starts_with("dst") || name.starts_with("dest");
}

} // namespace

KernelRoles::KernelRoles(const KernelProgram& program, const Filter& filter, const FilterSetup& setup,
                         const FilterSetup::Pass& pass)
    : kernel(program.kernel_name(pass.function)), signature(program.program->kernels.at(kernel).signature) {
    const FilterFile& file = filter.file();
    std::vector<const Argument*> read;
    std::vector<const Argument*> written;
    for (Argument& argument : signature) {
        argument.type = file.outline.plain_type(argument.type);
        const bool has_value = filter.value(argument.name) || setup.values.contains(argument.name);
        const auto texel = has_value ? std::nullopt : buffer_texel(argument, filter.on_grey());
        if (!is_image(argument) && !texel)
            continue;
        pictures[argument.name] = texel ? Layout{*texel, Storage::packed} : program.images;

        const bool names_a_pass =
            std::any_of(setup.passes.data(), &pass,
                        [&](const FilterSetup::Pass& earlier) { return earlier.function == argument.name; });
        if (argument.name == file.input || argument.name == file.output)
            (argument.name == file.output ? output : input) = argument.name;
        else if (!has_value && !names_a_pass && !Arguments::history_meaning(argument.name))
            (is_written(argument) ? written : read).push_back(&argument);
    }
    for (const std::string* named : {&file.input, &file.output})
        if (!named->empty() && !pictures.contains(*named) && setup.passes.size() == 1)
            throw UsageError("a `//!` line names '{}', but the kernel '{}' has no such picture", *named,
                             kernel);
    if (!output.empty() && file.input == file.output)
        input = output;

    if (input.empty() && !read.empty())
        input = read.front()->name;
    if (input.empty() && written.size() > (output.empty() ? 1 : 0) && !is_image(*written.front())) {
        input = written.front()->name;
        written.erase(written.begin());
    }
    if (output.empty() && written.empty())
        throw UsageError(
            "the kernel '{}' has nothing to write its picture to: give it a `__write_only image2d_t`, "
            "or a `__global` pointer to uchar4, uchar or float4 (to float with channels=grey)",
            kernel);
    if (output.empty()) {
        output = written.front()->name;
        if (input.empty() && !is_image(*written.front()) && !sounds_like_output(output))
            input = output;
    }
    if (pass.texel && pictures[output].storage == Storage::image)
        pictures[output].texel = *pass.texel;
}

} // namespace pixelmill
