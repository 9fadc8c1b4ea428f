// Video engines on graphics cards, through libav's hardware contexts. A process has one context of each kind.
#pragma once

#include "media/libav.hpp"

namespace pixelmill {

/// Gives an encoder that takes frames only on its device, as VAAPI's do, a pool of them. Its size and
/// `pix_fmt` must be set. Other encoders are left alone. Throws Error.
void prepare_uploads(AVCodecContext& encoder);

/// A copy of the frame in the pool from `prepare_uploads`.
OwnedFrame upload(const AVFrame& frame, const AVCodecContext& encoder);

} // namespace pixelmill
