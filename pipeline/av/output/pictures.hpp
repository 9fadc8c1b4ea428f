#pragma once

#include "av/libav.hpp"
#include "av/output/output.hpp"

namespace pixelmill {

/// Whether a container's files are single pictures, so that a name may have a place for a number.
bool holds_single_pictures(const AVOutputFormat& container);

/// For an animated AVIF, which libav encodes: turns `quality` into the CRF that a still AVIF would get.
OutputOptions with_quality_for_av1(OutputOptions options);

/// Writes one picture file, or one for every frame if the name has a place for a number.
/// Null if the output is a video.
std::unique_ptr<Sink> open_pictures(const OutputOptions& options, const AVOutputFormat& container,
                                    const SourceInfo& source);

} // namespace pixelmill
