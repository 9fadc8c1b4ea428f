#pragma once

#include "core/frame.hpp"

namespace pixelmill {

/// The format that is assumed for a source that has never sent a frame.
inline VideoFormat guessed_camera_format() {
    return VideoFormat{.size = {1280, 720}}.stored_as(pixels::yuv420);
}

/// The placeholder that is shown while a source of this format is down. It is upright.
Frame no_signal_picture(const VideoFormat& format);

} // namespace pixelmill
