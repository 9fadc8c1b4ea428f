#include "filter/plan/scalar_filter.hpp"

#include "filter/plan/compiler.hpp"
#include "filter/plan/kernel_program.hpp"

#include <fmt/ranges.h>

namespace pixelmill {
namespace {

/// The type of a kernel's argument that stands for this one. A `Pixel` is an image too.
std::string kernel_type(const Argument& argument) {
    return argument.type == "Pixel" || argument.type == "Picture" ? "__read_only image2d_t"
                                                                  : value_type(argument);
}

/// A kernel that calls the function for its own pixel. It takes the image for the result, and then the
/// function's arguments, except a `Place`.
std::string as_kernel(const FilterFile& file, const Outline::Function& function, Texel texel) {
    std::string parameters;
    std::vector<std::string> arguments;
    for (const Argument& argument : function.signature) {
        const std::string name = fmt::format("pm_argument{}", arguments.size());
        if (argument.type != "Place")
            parameters += fmt::format(", {} {}", kernel_type(argument), name);
        arguments.push_back(argument.type == "Place"   ? "pm_own_place()"
                            : argument.type == "Pixel" ? fmt::format("pm_take_pixel({})", name)
                                                       : name);
    }
    return image_prelude({texel}) + "#define LANES 1\n" + short_form_prelude(true, true) +
           prelude_file("scalar_filter.cl") + scoped_code(file, name_prefix(0)) +
           fmt::format("#line 1 \"prelude/the kernel around a filter\"\n"
                       "__kernel void pm_filter(__write_only image2d_t pm_result{}) {{ "
                       "pm_give_pixel(pm_result, {}{}({})); }}\n",
                       parameters, name_prefix(0), function.name, fmt::join(arguments, ", "));
}

/// A function on lanes that calls the vectorised kernel.
LaneFunction around_kernel(const LaneKernel& kernel, const Signature& signature) {
    std::string parameters;
    std::string images;
    std::string arguments;
    for (std::size_t i = 0; i < signature.size(); ++i) {
        const Argument& argument = signature[i];
        const std::string name = fmt::format("argument{}", i);
        const bool is_image = argument.type == "Pixel" || argument.type == "Picture";
        parameters += fmt::format(
            ", {} {}", is_image || argument.type == "Place" ? argument.type : value_type(argument), name);
        if (is_image) {
            images += fmt::format(
                "pm_LaneImage image{} = {}{}); ", i,
                argument.type == "Pixel" ? "pm_held_image(at, pm_rgba_float, " : "pm_image_of(", name);
            arguments += fmt::format(", &image{}", i);
        } else if (argument.type != "Place") {
            arguments += argument.space == Argument::Space::value ? ", " + name
                                                                  : fmt::format(", pm_memory_at({})", name);
        }
    }
    // A pass has a copy of an inlined function for each row of a chroma block, and a long one would take long
    // to build.
    constexpr int highest_inlined_cost = 600;
    const std::string name = kernel.function + "_filter";
    return {
        name,
        kernel.code +
            fmt::format("{} Pixel {}(Place at{})\n{{\n"
                        "    {}pm_LaneImage result = pm_held_image(at, pm_rgba_float, plain(0.0f));\n"
                        "    {}(at, 1, &result{});\n"
                        "    return pm_unpack(pm_rgba_float, result.held);\n}}\n",
                        kernel.cost > highest_inlined_cost ? "static __attribute__((noinline))" : "INLINE",
                        name, parameters, images, kernel.function, arguments),
        kernel.reads_across_rows};
}

} // namespace

VectorisedFilter vectorise_filter(const FilterFile& file, const std::string& function,
                                  const std::set<Texel>& texels) {
    const Texel texel = texels.empty() ? Texel::rgba8 : *texels.begin();
    if (texels.size() > 1 || (texel != Texel::rgba8 && texel != Texel::rgba16))
        return {.obstacle = "it reads the result of a pass with `as`"};
    const Outline::Function& outline = *file.outline.function(function);
    const VectorisedFile vectorised(as_kernel(file, outline, texel));
    if (const LaneKernel* kernel = vectorised.find("pm_filter"))
        return {around_kernel(*kernel, outline.signature)};
    return {.obstacle = vectorised.obstacle("pm_filter")};
}

} // namespace pixelmill
