#pragma once

#include "core/video_format.hpp"

#include <map>
#include <string>

namespace pixelmill {

struct Encoding;

/// How a live stream is encoded. Outputs for which this is equal can share the packets.
struct LiveEncoding {
    std::string codec;
    std::map<std::string, std::string> options;
    /// For containers that cannot change size: while anyone reads, pictures are scaled to the first size.
    bool holds_size = false;
    /// For a V4L2 device, whose readers expect BT.601 at any size.
    bool webcam = false;

    /// Throws UsageError unless there is such an encoder, with such options, and the muxer `format` takes it.
    void require_fit_for(const std::string& format) const;
    /// An answer for `Sink::accept`.
    [[nodiscard]] VideoFormat fit(const VideoFormat& offered) const;
    /// The user's options on top of a capped bit rate, no B-frames and no look-ahead.
    [[nodiscard]] Encoding tuned_for(Size size, double rate) const;
    bool operator==(const LiveEncoding&) const = default;
};

inline constexpr Time live_keyframe_interval = std::chrono::seconds(2);

} // namespace pixelmill
