#pragma once

#include "core/time.hpp"

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace pixelmill {

/// Pixels per inch.
struct Resolution {
    double x = 0;
    double y = 0;
};

/// What a picture file holds besides its pixels and their colours.
struct PictureInfo {
    // These are copied from the file unchanged, so they may hold thumbnails. `metadata_to_write` cleans them
    // before any writer gets them.
    std::string exif; ///< Begins with a TIFF header.
    std::string xmp;
    std::string iptc;

    std::optional<Resolution> resolution; ///< Of the upright picture.
    bool lossless = false;                ///< Set for WebP, which may be either.

    std::size_t frames = 1;      ///< Or pages.
    std::vector<Time> durations; ///< Of each frame of an animation; empty for other pictures.
    int plays = 0;               ///< How often an animation is shown; 0 for ever.

    std::set<std::string> left_out; ///< What is not read, such as "a depth map".

    [[nodiscard]] bool animated() const { return !durations.empty(); }
};

} // namespace pixelmill
