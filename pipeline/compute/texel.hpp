#pragma once

namespace pixelmill {

/// What a picture on the device holds for each pixel.
enum class Texel {
    rgba8,
    rgba16,
    rgba_float,
    grey_float,
    // These are only for the buffers of users' kernels. Their levels go from 0 to 255.
    grey_int,
    rgba_int,
    grey8,
    rgb8,
};

constexpr bool is_for_buffers_only(Texel texel) {
    return texel >= Texel::grey_int;
}

constexpr bool has_8_bit_levels(Texel texel) {
    return texel == Texel::rgba8 || is_for_buffers_only(texel);
}

constexpr int channel_count(Texel texel) {
    return texel == Texel::rgb8 ? 3 : texel <= Texel::rgba_float || texel == Texel::rgba_int ? 4 : 1;
}

} // namespace pixelmill
