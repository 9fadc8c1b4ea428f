#include "filter/placement.hpp"

#include "core/error.hpp"
#include "filter/builtin/filter_setup.hpp"
#include "filter/builtin/scaled_part.hpp"

namespace pixelmill {
namespace {

/// A picture's place in a frame that has its corner at (left, top) of that picture.
Box seen_through(Size picture, int left, int top, Size frame) {
    return {-1.0 * left / frame.width, -1.0 * top / frame.height, 1.0 * picture.width / frame.width,
            1.0 * picture.height / frame.height};
}

/// Where one built-in puts its input.
std::optional<Box> place_after(const Filter& filter, const VideoFormat& input, const FilterSetup& setup) {
    const Size result = setup.result.size;
    if (setup.passes.empty())
        return Box{0, 0, 1, 1};
    if (setup.passes.back().function == "border") {
        const Size picture = setup.passes.size() > 1 ? setup.passes.end()[-2].size : input.size;
        return seen_through(picture, (picture.width - result.width) / 2, (picture.height - result.height) / 2,
                            result);
    }
    if (filter.name() == "scale") {
        const Size shown = scaled_part(filter, input);
        return seen_through(input.size, (input.size.width - shown.width) / 2,
                            (input.size.height - shown.height) / 2, shown);
    }
    if (filter.name() == "crop") {
        const auto& corner = std::get<Numbers>(setup.values.at("corner"));
        return seen_through(input.size, static_cast<int>(corner[0]), static_cast<int>(corner[1]), result);
    }
    if (filter.name() == "flip") {
        const double across = filter.value("direction") != "vertical" ? 1 : 0;
        const double down = filter.value("direction") != "horizontal" ? 1 : 0;
        return Box{across, down, 1 - 2 * across, 1 - 2 * down};
    }
    return std::nullopt;
}

} // namespace

std::optional<Placement> placement_of(const Chain& chain, const VideoFormat& input) try {
    VideoFormat format = input.upright();
    Placement placement{.input = format.size};
    for (const Filter& filter : chain) {
        const FilterFile& file = filter.file();
        if (file.built_in && !file.changes_geometry && filter.name() != "scale")
            continue;
        if (filter.is_timed() && (file.built_in || file.changes_geometry))
            return std::nullopt;
        const FilterSetup setup = set_up_filter(filter, {.input = format});
        if (!file.built_in && !file.changes_geometry && setup.result.size == format.size)
            continue;
        const std::optional<Box> step = file.built_in ? place_after(filter, format, setup) : std::nullopt;
        if (!step)
            return std::nullopt;
        Box& box = placement.box;
        box = {step->x + box.x * step->width, step->y + box.y * step->height, box.width * step->width,
               box.height * step->height};
        format = setup.result;
    }
    return placement;
} catch (const UsageError&) {
    return std::nullopt; // The planner reports it.
}

} // namespace pixelmill
