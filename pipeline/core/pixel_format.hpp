#pragma once

#include <array>
#include <cstddef>

namespace pixelmill {

struct Size {
    int width = 0;
    int height = 0;

    [[nodiscard]] std::size_t area() const { return static_cast<std::size_t>(width) * height; }
    bool operator==(const Size&) const = default;
};

/// How pixels lie in host memory. The device converts every layout that this can describe:
/// planar, semi-planar or packed, with each sample in one byte or one little-endian 16-bit word.
struct PixelFormat {
    enum class Model { yuv, rgb, grey };

    /// Where one channel's samples are. `step` and `offset` count samples, not bytes.
    struct Channel {
        int plane = 0;
        int step = 0; ///< From one sample to the next; 0 where the format lacks the channel.
        int offset = 0;
        bool operator==(const Channel&) const = default;
    };

    Model model = Model::rgb;
    int depth = 8;          ///< Significant bits of a sample, 8 to 16; or 32 for an array's floats.
    int shift = 0;          ///< Unused bits below them, as in P010.
    int chroma_shift_x = 0; ///< 0 or 1: log2 of the chroma subsampling.
    int chroma_shift_y = 0;
    std::array<Channel, 4> channels{}; ///< Y U V A or R G B A. Grey has the first, and perhaps the last.

    [[nodiscard]] bool has_alpha() const { return channels[3].step != 0; }
    [[nodiscard]] bool subsampled() const { return chroma_shift_x != 0 || chroma_shift_y != 0; }
    [[nodiscard]] int sample_bytes() const { return depth > 8 ? 2 : 1; }
    [[nodiscard]] int plane_count() const;
    /// Bytes of a row of `plane`, without padding.
    [[nodiscard]] int row_bytes(int plane, int width) const;
    [[nodiscard]] int rows(int plane, int height) const;
    /// The nearest format that holds alpha.
    [[nodiscard]] PixelFormat with_alpha() const;
    bool operator==(const PixelFormat&) const = default;
};

namespace pixels {

constexpr PixelFormat planar_yuv(int depth, int chroma_shift_x, int chroma_shift_y) {
    return {.model = PixelFormat::Model::yuv,
            .depth = depth,
            .chroma_shift_x = chroma_shift_x,
            .chroma_shift_y = chroma_shift_y,
            .channels = {{{0, 1, 0}, {1, 1, 0}, {2, 1, 0}, {}}}};
}

/// In the order of libav's planes: green, blue, red.
constexpr PixelFormat planar_rgb(int depth) {
    return {.depth = depth, .channels = {{{2, 1, 0}, {0, 1, 0}, {1, 1, 0}, {}}}};
}

inline constexpr PixelFormat yuv420 = planar_yuv(8, 1, 1);
inline constexpr PixelFormat rgba8{.channels = {{{0, 4, 0}, {0, 4, 1}, {0, 4, 2}, {0, 4, 3}}}};
inline constexpr PixelFormat rgba16{.depth = 16, .channels = rgba8.channels};
inline constexpr PixelFormat bgr8{.channels = {{{0, 3, 2}, {0, 3, 1}, {0, 3, 0}, {}}}};
inline constexpr PixelFormat grey8{.model = PixelFormat::Model::grey, .channels = {{{0, 1, 0}, {}, {}, {}}}};

} // namespace pixels
} // namespace pixelmill
