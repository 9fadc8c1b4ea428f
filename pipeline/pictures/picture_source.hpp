#pragma once

#include "core/frame_pool.hpp"
#include "core/source.hpp"

#include <filesystem>
#include <vector>

namespace pixelmill {

struct PictureSourceOptions {
    std::string name; ///< For messages.
    /// One file, or numbered pictures, each of which gives one frame.
    std::vector<std::filesystem::path> files;
    Rational frame_rate{25, 1}; ///< An animation has its own.
    std::optional<Time> start;
    std::optional<Time> duration;
    bool keep_profile = false; ///< Otherwise colours are converted from an ICC profile to sRGB.
    int threads = 1;
    FramePool pool;
    std::shared_ptr<const ContainerInfo> container_info; ///< For the source's `info`.
};

/// Opens pictures and decodes the first frame. Null if the first file is not for this layer, so that libav
/// should read it. Throws Error.
std::unique_ptr<Source> open_picture_source(PictureSourceOptions options);

} // namespace pixelmill
