#pragma once

#include "av/container_info.hpp"

namespace pixelmill {

/// Gives a QuickTime file the `st3d` and `sv3d` boxes of stereo and 360° video, which libavformat writes only
/// into MP4. The muxer is made to reserve their room in the track's title, so that adding them to the
/// finished file moves no samples.
class SpatialBoxes {
public:
    /// Whether the container needs this class to keep the track's tags.
    static bool needed(const AVOutputFormat& container, const Track& video);

    /// Pads the title of `video`, which must become the file's first track. Throws Error.
    explicit SpatialBoxes(Track& video);

    /// Takes the padding out of the finished file, and puts the boxes in. Throws Error.
    void write_into(const std::filesystem::path& file) const;

private:
    std::string boxes_;
};

} // namespace pixelmill
