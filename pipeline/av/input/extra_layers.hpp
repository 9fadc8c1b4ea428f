// What a video's bitstream may hold besides the picture that FFmpeg decodes.
#pragma once

#include "av/container_info.hpp"

namespace pixelmill {

/// Adds what this frame or its track shows to `found`.
void note_extra_layers(const Track& video, const AVFrame& frame, ExtraLayers& found);

/// Throws Error, naming `input`, if the samples are not colours until such a layer has been applied, or are
/// in a colour space that no matrix turns into RGB.
void require_supported_colours(const Track& video, const AVFrame& frame, std::string_view input);

} // namespace pixelmill
