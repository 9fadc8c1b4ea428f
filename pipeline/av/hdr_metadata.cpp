#include "av/hdr_metadata.hpp"

#include "av/libav.hpp"

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include <fmt/core.h>

#include <cmath>

namespace pixelmill {
namespace {

// The units of SMPTE ST 2086.
constexpr int chromaticity_steps = 50000;
constexpr int luminance_steps = 10000;

AVRational in_steps(double value, int steps) {
    return {static_cast<int>(std::lround(value * steps)), steps};
}

double finite_value(AVRational value) {
    return value.den != 0 ? av_q2d(value) : 0;
}

} // namespace

std::optional<MasteringDisplay> read_mastering_display(std::string_view bytes) {
    const auto stored = struct_from<AVMasteringDisplayMetadata>(bytes);
    if (!stored.has_primaries && !stored.has_luminance)
        return std::nullopt;
    MasteringDisplay display{.min_nits = finite_value(stored.min_luminance),
                             .max_nits = finite_value(stored.max_luminance)};
    for (int axis = 0; axis < 2; ++axis) {
        for (int primary = 0; primary < 3; ++primary)
            display.primaries[primary][axis] = finite_value(stored.display_primaries[primary][axis]);
        display.white[axis] = finite_value(stored.white_point[axis]);
    }
    return display;
}

std::optional<LightLevel> read_light_level(std::string_view bytes) {
    if (bytes.empty())
        return std::nullopt;
    const auto stored = struct_from<AVContentLightMetadata>(bytes);
    return LightLevel{.brightest_nits = stored.MaxCLL, .average_nits = stored.MaxFALL};
}

std::string side_data_bytes(const MasteringDisplay& display) {
    AVMasteringDisplayMetadata stored{.min_luminance = in_steps(display.min_nits, luminance_steps),
                                      .max_luminance = in_steps(display.max_nits, luminance_steps),
                                      .has_primaries = display.white[0] > 0,
                                      .has_luminance = display.max_nits > 0};
    for (int axis = 0; axis < 2; ++axis) {
        for (int primary = 0; primary < 3; ++primary)
            stored.display_primaries[primary][axis] =
                in_steps(display.primaries[primary][axis], chromaticity_steps);
        stored.white_point[axis] = in_steps(display.white[axis], chromaticity_steps);
    }
    return struct_bytes(stored);
}

std::string side_data_bytes(const LightLevel& level) {
    return struct_bytes(
        AVContentLightMetadata{.MaxCLL = level.brightest_nits, .MaxFALL = level.average_nits});
}

std::string x265_hdr_parameters(const Colour& colour) {
    const auto point = [](const std::array<double, 2>& xy) {
        return fmt::format("({},{})", in_steps(xy[0], chromaticity_steps).num,
                           in_steps(xy[1], chromaticity_steps).num);
    };
    std::string text;
    if (const auto& display = colour.mastering)
        text += fmt::format(":master-display=G{}B{}R{}WP{}L({},{})", point(display->primaries[1]),
                            point(display->primaries[2]), point(display->primaries[0]), point(display->white),
                            in_steps(display->max_nits, luminance_steps).num,
                            in_steps(display->min_nits, luminance_steps).num);
    if (const auto& level = colour.light_level)
        text += fmt::format(":max-cll={},{}", level->brightest_nits, level->average_nits);
    return text;
}

} // namespace pixelmill
