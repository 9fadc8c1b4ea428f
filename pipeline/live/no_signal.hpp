#pragma once

#include "core/frame.hpp"

namespace pixelmill {

/// The picture that stands in for a source of this format while it is down.
Frame no_signal_picture(VideoFormat format);

} // namespace pixelmill
