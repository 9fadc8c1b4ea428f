#pragma once

#include "av/container_info.hpp"
#include "core/frame.hpp"

namespace pixelmill {

/// For an AVFrame or an AVCodecContext.
template <typename Tagged>
void tag_colour(Tagged& tagged, const Colour& colour) {
    tagged.colorspace = static_cast<AVColorSpace>(colour.matrix);
    tagged.color_range = colour.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    tagged.color_primaries = static_cast<AVColorPrimaries>(colour.primaries);
    tagged.color_trc = static_cast<AVColorTransferCharacteristic>(colour.transfer);
}

/// Unspecified where the chroma is not subsampled.
AVChromaLocation chroma_location_of(const VideoFormat& format);

/// Adds the HDR, 360° and stereo tags that containers store for a track of this format.
void add_picture_tags(Track& track, const VideoFormat& format);

/// An AVFrame that shares the pixels of `frame.original`, if there is one, or else its own. The
/// caller sets its timestamps.
OwnedFrame export_frame(const Frame& frame);

/// Gives libav's frame the planes of this one, in a buffer with these flags.
void share_planes(const Frame& frame, AVFrame& to, int flags);

/// The owner of the planes that `share_planes` gave to this frame.
std::shared_ptr<FrameMemory> exported_memory(const AVFrame& frame);

} // namespace pixelmill
