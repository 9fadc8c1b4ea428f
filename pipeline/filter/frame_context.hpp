#pragma once

#include "core/frame.hpp"

namespace pixelmill {

/// What a filter's values may depend on, if they differ from frame to frame.
struct FrameContext : FrameProperties {
    std::shared_ptr<const std::vector<Box>> boxes; ///< As in SideData.
    std::vector<double> decision;                  ///< For a filter that retimes: see RetimedFrame.
};

} // namespace pixelmill
