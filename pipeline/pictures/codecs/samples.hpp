// Work on the samples of frames in host memory.
#pragma once

#include "pictures/picture_codecs.hpp"

#include <cmath>

namespace pixelmill {

/// A size that a file states. Throws Error if it is outside the limit.
Size checked_size(std::int64_t width, std::int64_t height);

/// A frame in `interleaved_pixels(channels, depth)`, with undefined samples.
Frame make_interleaved(FramePool& pool, Size size, int channels, int depth);

/// Of interleaved pixels.
inline int channel_count(const PixelFormat& pixels) {
    return pixels.channels[0].step;
}

template <typename Sample = std::uint8_t>
Sample* row_of(const Frame& frame, int y, int plane = 0) {
    return reinterpret_cast<Sample*>(frame.planes[plane].data +
                                     std::ptrdiff_t{y} * frame.planes[plane].stride);
}

/// Calls `work` with a zero of the type that holds a sample of this depth.
template <typename Work>
void with_sample_type(int depth, const Work& work) {
    if (depth > 8)
        work(std::uint16_t{});
    else
        work(std::uint8_t{});
}

/// Copies a plane of the frame's size from or to a library's memory.
void copy_rows(const Frame& frame, int plane, const std::uint8_t* from, std::size_t from_stride,
               std::uint8_t* to, std::size_t to_stride);

/// Converts a packed, full-range frame of 9 to 16 bits to a greater depth.
Frame with_depth(const Frame& frame, int depth);

/// Divides the colours of interleaved 8-bit or 16-bit pixels by their alpha, if they have any.
void unpremultiply(Frame& frame);

/// The nearest 16-bit sample to a value from 0 to 1. Other values are clipped, and NaN is 0.
inline std::uint16_t to_16_bits(double value) {
    return value > 0 ? static_cast<std::uint16_t>(std::lrint(std::min(value, 1.0) * 65535)) : 0;
}

} // namespace pixelmill
