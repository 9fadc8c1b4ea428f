// ICC profiles, by Little CMS.
#pragma once

#include "core/frame_pool.hpp"

#include <span>

namespace pixelmill {

/// CIE x and y of red, green, blue and white.
using Chromaticities = std::array<std::array<double, 2>, 4>;
inline constexpr Chromaticities srgb_chromaticities{
    {{0.64, 0.33}, {0.3, 0.6}, {0.15, 0.06}, {0.3127, 0.329}}};

/// A profile of RGB whose samples are light to the power of 1/`gamma`; without one, by sRGB's curve.
std::string make_rgb_profile(const Chromaticities& chromaticities, std::optional<double> gamma);

/// The profile to store with frames of this format: their own, or else one that is equivalent to their colour
/// tags.
/// Empty if they are sRGB by their tags, which is what viewers assume.
std::string profile_to_store(const VideoFormat& format);

/// Gives a frame this profile, unless it is damaged or for another kind of pixels.
void attach_profile(Frame& frame, std::string_view profile);

/// Whether colours must be converted for an output that holds no profile.
bool differs_from_srgb(std::string_view profile);

/// Converts a frame from its profile to sRGB, and removes the profile. Unless the profile is sRGB's, the
/// pixels must be interleaved, with 8 or 16 bits.
void convert_to_srgb(Frame& frame);

/// Interleaved samples of cyan, magenta, yellow, black, and perhaps alpha.
struct CmykPicture {
    Size size;
    int depth = 8; ///< Or 16.
    bool alpha = false;
    bool inverted = false; ///< 0 is full ink.
    std::span<const std::uint8_t> samples;
    std::string_view profile; ///< Without one, each ink takes away its share of one primary.
};

Frame cmyk_to_srgb(const CmykPicture& picture, FramePool& pool);

/// From linear RGB with these chromaticities to linear sRGB, by rows.
std::array<std::array<float, 3>, 3> matrix_to_srgb(const Chromaticities& chromaticities);

} // namespace pixelmill
