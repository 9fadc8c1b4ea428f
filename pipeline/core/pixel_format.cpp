#include "core/pixel_format.hpp"

#include "core/array_pixels.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

bool is_chroma(int channel) {
    return channel == 1 || channel == 2;
}

int sample_count(int length, int shift) {
    return (length + (1 << shift) - 1) >> shift;
}

} // namespace

int PixelFormat::plane_count() const {
    return std::ranges::max(channels, {}, &Channel::plane).plane + 1;
}

int PixelFormat::row_bytes(int plane, int width) const {
    int samples = 0;
    for (int i = 0; i < 4; ++i)
        if (channels[i].plane == plane)
            samples =
                std::max(samples, channels[i].step * sample_count(width, is_chroma(i) ? chroma_shift_x : 0));
    return samples * (depth == float_depth ? float_depth / 8 : sample_bytes());
}

int PixelFormat::rows(int plane, int height) const {
    const bool chroma =
        plane != channels[0].plane && (plane == channels[1].plane || plane == channels[2].plane);
    return sample_count(height, chroma ? chroma_shift_y : 0);
}

PixelFormat PixelFormat::with_alpha() const {
    if (has_alpha())
        return *this;
    if (model != Model::yuv)
        return depth > 8 ? pixels::rgba16 : pixels::rgba8;
    PixelFormat result = pixels::planar_yuv(depth, chroma_shift_x, chroma_shift_y);
    result.channels[3] = {.plane = 3, .step = 1};
    return result;
}

} // namespace pixelmill
