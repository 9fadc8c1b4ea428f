#include "core/array_pixels.hpp"

#include "core/error.hpp"

#include <map>

namespace pixelmill {

PixelFormat array_pixels(int channels, int depth, ChannelOrder order) {
    if (channels != 1 && channels != 3 && channels != 4)
        throw UsageError("a picture has 1, 3 or 4 channels, not {}", channels);
    PixelFormat pixels{.model = channels == 1 ? PixelFormat::Model::grey : PixelFormat::Model::rgb,
                       .depth = depth};
    for (int i = 0; i < channels; ++i)
        pixels.channels.at(i) = order == ChannelOrder::planar ? PixelFormat::Channel{i, 1, 0}
                                                              : PixelFormat::Channel{0, channels, i};
    if (order == ChannelOrder::bgr && channels > 1)
        std::swap(pixels.channels[0], pixels.channels[2]);
    return pixels;
}

PixelFormat array_pixels(std::string_view name) {
    static const std::map<std::string_view, PixelFormat> formats{
        {"rgb", array_pixels(3, 8, ChannelOrder::rgb)},
        {"bgr", pixels::bgr8},
        {"rgba", pixels::rgba8},
        {"grey", pixels::grey8},
        {"rgb16", array_pixels(3, 16, ChannelOrder::rgb)},
        {"rgb_planar_f32", array_pixels(3, float_depth, ChannelOrder::planar)}};
    const auto found = formats.find(name);
    if (found == formats.end())
        throw UsageError("the pixel format '{}' is not rgb, bgr, rgba, grey, rgb16 or rgb_planar_f32", name);
    return found->second;
}

VideoFormat as_array(const VideoFormat& offered, const PixelFormat& pixels) {
    VideoFormat format = offered.stored_as(pixels);
    format.colour.full_range = true;
    if (pixels.depth == float_depth)
        format.colour = format.colour.tone_mapped();
    return format;
}

} // namespace pixelmill
