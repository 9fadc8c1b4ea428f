#include "pictures/codecs/samples.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <utility>

namespace pixelmill {

Size checked_size(std::int64_t width, std::int64_t height) {
    const Size size{static_cast<int>(std::clamp<std::int64_t>(width, 0, INT_MAX)),
                    static_cast<int>(std::clamp<std::int64_t>(height, 0, INT_MAX))};
    require_frame_size(size, "unusable size");
    return size;
}

Frame make_interleaved(FramePool& pool, Size size, int channels, int depth) {
    return pool.make({.size = size, .pixels = interleaved_pixels(channels, depth)});
}

void copy_rows(const Frame& frame, int plane, const std::uint8_t* from, std::size_t from_stride,
               std::uint8_t* to, std::size_t to_stride) {
    const VideoFormat& format = frame.format;
    const int bytes = format.pixels.row_bytes(plane, format.size.width);
    const std::size_t rows = format.pixels.rows(plane, format.size.height);
    for (std::size_t y = 0; y < rows; ++y)
        std::memcpy(to + y * to_stride, from + y * from_stride, bytes);
}

Frame with_depth(const Frame& frame, int depth) {
    VideoFormat format = frame.format;
    const int own_depth = std::exchange(format.pixels.depth, depth);
    const std::uint32_t own_most = (1U << own_depth) - 1, most = (1U << depth) - 1;
    Frame result = FramePool().make(format);
    for (int plane = 0; plane < format.pixels.plane_count(); ++plane) {
        // Chroma counts from the middle of its range, which must stay the middle.
        const bool chroma = format.pixels.model == PixelFormat::Model::yuv && (plane == 1 || plane == 2);
        const std::uint16_t* from = row_of<std::uint16_t>(frame, 0, plane);
        const std::size_t count =
            std::size_t{1} * format.pixels.rows(plane, format.size.height) * frame.planes[plane].stride / 2;
        std::transform(
            from, from + count, row_of<std::uint16_t>(result, 0, plane), [&](std::uint32_t sample) {
                sample = std::min(sample, own_most);
                return chroma ? sample << (depth - own_depth) : (sample * most + own_most / 2) / own_most;
            });
    }
    return result;
}

void unpremultiply(Frame& frame) {
    if (!frame.format.pixels.has_alpha())
        return;
    const int channels = channel_count(frame.format.pixels);
    with_sample_type(frame.format.pixels.depth, [&]<typename Sample>(Sample) {
        constexpr std::uint32_t opaque = std::numeric_limits<Sample>::max();
        for (int y = 0; y < frame.format.size.height; ++y) {
            Sample* pixel = row_of<Sample>(frame, y);
            for (int x = 0; x < frame.format.size.width; ++x, pixel += channels)
                if (const std::uint32_t alpha = pixel[channels - 1]; alpha != 0 && alpha != opaque)
                    for (int channel = 0; channel < channels - 1; ++channel)
                        pixel[channel] = std::min(opaque, (pixel[channel] * opaque + alpha / 2) / alpha);
        }
    });
}

} // namespace pixelmill
