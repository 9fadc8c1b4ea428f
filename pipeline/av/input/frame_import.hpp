#pragma once

#include "av/container_info.hpp"
#include "av/repacker.hpp"

namespace pixelmill {

/// Keeps libav's frame alive. `Frame::original` is always one of these.
struct DecodedMemory final : FrameMemory {
    explicit DecodedMemory(OwnedFrame decoded) : frame(std::move(decoded)) {}
    OwnedFrame frame;
};

/// Turns one track's decoded frames into core's, with no copy where the device can read their layout.
/// What bitstreams state only now and then is remembered, so that the format changes only when the picture
/// does.
class FrameImporter {
public:
    /// `name` is for messages. `earlier` is what the track has stated before the first frame to be imported.
    FrameImporter(Track track, std::string name, VideoFormat earlier = {});

    /// Adds the captions and the time of decoding to `properties`, and applies the container's crop. Throws
    /// Error.
    Frame import(OwnedFrame decoded, FrameProperties properties);

private:
    void update_colour(const AVFrame& frame);
    void update_geometry(const AVFrame& frame);
    void update_spatial_tags(const AVFrame& frame);
    [[nodiscard]] FieldOrder stated_field_order(const AVFrame& frame) const;

    Track track_;
    std::string name_;
    Repacker repacker_;
    VideoFormat format_; ///< Of the latest frame.
};

} // namespace pixelmill
