#include "filter/plan/planar_roles.hpp"

#include "core/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

namespace pixelmill {
namespace {

using PictureArguments = std::vector<const Argument*>;

bool may_be_plane(const Argument* argument) {
    const auto type = NumberType::named(argument->type);
    return type && type->length == 1;
}

/// Planes are also named as in `red_out` and `rDst`.
bool names_an_output_plane(const Argument* argument) {
    const std::string name = lower_case(argument->name);
    return std::ranges::any_of(std::initializer_list<std::string_view>{"out", "dst", "dest"},
                               [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

/// Puts the inputs first, and returns how many there are. They are all of them if the kernel works in place.
std::ptrdiff_t count_inputs(PictureArguments& all, Channels channels) {
    const auto outputs = std::stable_partition(all.begin(), all.end(), std::not_fn(names_an_output_plane));
    if (outputs != all.end())
        return outputs - all.begin();
    const std::ptrdiff_t count = std::ssize(all);
    if (!channels.planar_input || !may_be_plane(all.front()) || count == 2)
        return 1;
    if (!channels.planar_output || !may_be_plane(all.back()))
        return count - 1;
    return count <= 4 ? count : count / 2;
}

PlaneNames take_plane_names(PictureArguments& pictures, std::string_view side) {
    PlaneNames names;
    for (const Argument* argument : pictures)
        if (may_be_plane(argument))
            names.push_back(argument->name);
    std::erase_if(pictures, may_be_plane);
    if (names.size() == 2 || names.size() > 4)
        throw UsageError("with channels=planar, the {} needs one, three or four buffers, and not {}. Give a "
                         "table a value, as in {}=1,2,3",
                         side, fmt::join(names, ", "), names.back());
    return names;
}

} // namespace

PlanarRoles take_planes(PictureArguments& read, PictureArguments& written, Channels channels, bool measures) {
    if (!channels.planar_input && !channels.planar_output)
        return {};
    bool in_place = false;
    if (read.empty() && !written.empty()) {
        const std::ptrdiff_t inputs = measures ? std::ssize(written) : count_inputs(written, channels);
        in_place = !measures && inputs == std::ssize(written);
        if (in_place && !(channels.planar_input && channels.planar_output && may_be_plane(written.front())))
            return {};
        read.assign(written.begin(), written.begin() + inputs);
        written.erase(written.begin(), written.begin() + inputs);
    }

    PlanarRoles roles;
    if (channels.planar_input)
        roles.input = take_plane_names(read, "input");
    if (channels.planar_output && !measures)
        roles.output = in_place ? roles.input : take_plane_names(written, "output");
    if (roles.input.size() > 1 && roles.output.size() == 1)
        throw UsageError("say what the one output '{}' holds: channels=planar,grey or channels=planar,rgb",
                         roles.output[0]);
    if (roles.output.size() > 1 && roles.input.size() == 1)
        throw UsageError("say what the one input '{}' holds: channels=grey,planar or channels=rgb,planar",
                         roles.input[0]);
    return roles;
}

} // namespace pixelmill
