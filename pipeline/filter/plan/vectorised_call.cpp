#include "filter/plan/vectorised_call.hpp"

#include "filter/parse/source_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace pixelmill {
namespace {

/// Up to this cost, a pass has a copy of a kernel for each row of a chroma block.
constexpr int highest_short_cost = 600;

} // namespace

Fusion possible_fusion(const LaneKernel& kernel, const KernelRoles& roles, Size range, Size input,
                       Size output) {
    // A fused kernel is built again for each format. For a long kernel that would take more time than the few
    // per cent that fusing saves.
    // In tiles, a fused pass also works out the pixels on either side of each tile, for their chroma.
    const int highest_cost = kernel.reads_across_rows ? highest_short_cost : 1600;
    const auto is_own = [&](const std::string& name) {
        return std::ranges::any_of(kernel.arguments, [&](const LaneArgument& argument) {
            return argument.name == name && argument.own_pixel_only;
        });
    };
    if (roles.measures())
        return {.input = kernel.cost <= highest_cost && range == input && is_own(roles.input)};
    // A fused pass may work out a pixel twice, so the kernel must have no other effect.
    const bool writes_more = std::ranges::any_of(kernel.arguments, [&](const LaneArgument& argument) {
        return argument.written && argument.name != roles.output;
    });
    if (kernel.cost > highest_cost || range != output || !is_own(roles.output) || writes_more ||
        roles.input == roles.output)
        return {};
    return {.input = input == output && is_own(roles.input), .output = true};
}

void call_vectorised(LanePass& pass, const Pass& launch, const LaneKernel& kernel, const KernelRoles& roles,
                     Fusion fusion, float clear_level) {
    std::string before;
    std::string after;
    const std::vector<Binding>& bindings = launch.bindings;
    const auto side = [&](std::size_t n) {
        return n < launch.local.dimensions() ? static_cast<double>(launch.local.get()[n]) : 1;
    };
    std::vector<std::string> arguments{
        "at", pass.value("int2", NumberType::named("int2")->encode(Numbers{side(0), side(1)}))};
    for (std::size_t i = 0; i < bindings.size(); ++i) {
        const LaneArgument& argument = kernel.arguments[i];
        if (argument.space == LaneArgument::Space::value) {
            arguments.push_back(pass.value(argument.type, bindings[i]));
            continue;
        }
        if (argument.type != "pm_image") {
            const std::string buffer = pass.value("__global uchar *", bindings[i]);
            if (argument.holds_only_sums) {
                pass.declare(fmt::format("pm_Sums {0}_sums = {{{0}}};", buffer));
                after += fmt::format("if (pm_ends_stretch(at)) pm_flush_sums(&{}_sums); ", buffer);
            }
            arguments.push_back(argument.holds_only_sums ? fmt::format("&{}_sums", buffer) : buffer);
            continue;
        }

        const auto texel = [&] { return static_cast<int>(roles.pictures.at(argument.name).texel); };
        std::string image;
        if (fusion.output && argument.name == roles.output) {
            const std::string level =
                pass.value("float", NumberType::named("float")->encode(Numbers{clear_level}));
            image = fmt::format("pm_held_image(at, {}, pm_grey({}))", texel(), level);
            after += fmt::format("p = pm_unpack({}, pm_image{}.held); ", texel(), i);
        } else if (fusion.input && argument.name == roles.input) {
            image = fmt::format("pm_held_image(at, {}, p)", texel());
        } else {
            const std::string header = pass.value("__global uint *", bindings[i]);
            image = header + "_image";
            pass.declare(fmt::format("const pm_LaneImage {} = pm_stored_image({});", image, header));
        }
        before += fmt::format("pm_LaneImage pm_image{} = {}; ", i, image);
        arguments.push_back(fmt::format("&pm_image{}", i));
    }
    if (kernel.reads_across_rows)
        pass.work_in_tiles();
    pass.call_kernel(
        launch.name, (kernel.cost > highest_short_cost ? "#define PM_HAS_LONG_KERNEL\n" : "") + kernel.code,
        fmt::format("{{ {}{}({}); {} }}", before, kernel.function, fmt::join(arguments, ", "), after));
}

std::string vectorised_prelude() {
    std::string text;
    for (const char* name : {"lane_masks.cl", "lane_memory.cl", "lane_arrays.cl", "lane_atomics.cl",
                             "lane_images.cl", "cpu_maths.cl", "lane_maths.cl"})
        text += prelude_file(name);
    return text;
}

Size vectorised_range(const Pass& pass, Size input, Size output) {
    constexpr std::size_t most_items = 1 << 30;
    constexpr std::size_t most_pixels = (std::size_t{1} << 31) / 16 - 16; // At up to 16 bytes each.
    const std::size_t width = pass.global.get()[0];
    const std::size_t height = pass.global.dimensions() > 1 ? pass.global.get()[1] : 1;
    if (std::max(width, height) > most_items || std::max(input.area(), output.area()) > most_pixels)
        throw LaneBuildError("the picture or the range is too large");
    return {static_cast<int>(width), static_cast<int>(height)};
}

} // namespace pixelmill
