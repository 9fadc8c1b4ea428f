// The crop that a container states for a video: MP4's clean aperture, and Matroska's PixelCrop.
#pragma once

#include "av/container_info.hpp"

namespace pixelmill {

/// How many pixels are hidden at each edge, in the order of libav's side data.
struct CropMargins {
    std::uint32_t top = 0;
    std::uint32_t bottom = 0;
    std::uint32_t left = 0;
    std::uint32_t right = 0;
    bool operator==(const CropMargins&) const = default;
};

/// Where this FFmpeg does not read the crop, reads it from a seekable input and gives the stream the side
/// data and the sample aspect ratio that a later FFmpeg would. Throws Error.
void read_container_crop(const AVFormatContext& context, AVStream& video);

/// No margins if the track has none, or if they would leave nothing of the picture.
CropMargins container_crop(const Track& video);

} // namespace pixelmill
