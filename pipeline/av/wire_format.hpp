// The `frames` format of docs/protocol.md: a 64-byte little-endian header, then packed pixels.
#pragma once

#include "core/frame.hpp"

#include <span>
#include <vector>

namespace pixelmill::wire {

using Header = std::array<std::uint8_t, 64>;

/// RGBA, BGR3, GREY and YU12.
const std::vector<std::string>& pixel_names();

/// The picture `offered` as it is sent in the pixels called `name`. Throws UsageError for an unknown name.
VideoFormat sent_as(const VideoFormat& offered, std::string_view name);

/// The name of these pixels, or RGBA where the format lacks them.
std::string_view nearest_name(const PixelFormat& pixels);

/// For a packed frame in a format from `sent_as`.
Header write_header(const Frame& frame);
std::span<const std::uint8_t> pixels_of(const Frame& frame);

struct Announcement {
    VideoFormat format;
    FrameProperties properties;
    std::size_t extra_header_bytes = 0; ///< Between this header and the pixels.
    int stride = 0;                     ///< Of the first plane.
    std::size_t pixel_bytes = 0;
};

/// Throws Error, naming the field that is wrong.
Announcement read_header(const Header& header);

} // namespace pixelmill::wire
