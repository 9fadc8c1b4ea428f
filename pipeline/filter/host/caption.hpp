#pragma once

#include "core/frame.hpp"

namespace pixelmill {

/// A text with fields that each frame fills in: those of strftime, {name}, {frame} and {ms}.
struct Caption {
    std::string pattern;
    std::string name;
    bool wall_clock = false; ///< Or else the play time.

    static constexpr std::size_t max_bytes = 4096;

    /// Throws Error if the result is longer than max_bytes.
    [[nodiscard]] std::string for_frame(const Stamp& stamp) const;
};

} // namespace pixelmill
