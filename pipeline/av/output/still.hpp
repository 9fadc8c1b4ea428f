#pragma once

#include "core/frame.hpp"

namespace pixelmill {

enum class StillKind { jpeg, png };

/// The frames that `encode_still` takes: in square pixels, and no wider than `width`.
VideoFormat still_format(const VideoFormat& offered, StillKind kind, int width);

/// The bytes of a picture file. Throws Error.
std::string encode_still(const Frame& frame, StillKind kind);

} // namespace pixelmill
