#pragma once

#include "core/time.hpp"
#include "filter/filter.hpp"

namespace pixelmill {

/// What a chain with `mask boxes=posted` asks of whoever feeds it: to put each frame's boxes into its side
/// data.
struct BoxWait {
    Time wait{}; ///< For a frame's own boxes, from when it was decoded.
    Time hold{}; ///< The boxes of the frames within this time before it count too.
};

/// The longest times of the chain's masks. Nothing if none takes posted boxes.
std::optional<BoxWait> box_wait_of(const Chain& chain);

} // namespace pixelmill
