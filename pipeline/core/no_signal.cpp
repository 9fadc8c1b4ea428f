#include "core/no_signal.hpp"

#include "core/frame_pool.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

// clang-format off
constexpr std::array<std::string_view, 7> lettering{
    "#   #  ###       #### ###  ###  #   #  ###  #    ",
    "##  # #   #     #      #  #   # ##  # #   # #    ",
    "# # # #   #     #      #  #     # # # #   # #    ",
    "#  ## #   #      ###   #  # ### #  ## ##### #    ",
    "#   # #   #         #  #  #   # #   # #   # #    ",
    "#   # #   #         #  #  #   # #   # #   # #    ",
    "#   #  ###      ####  ###  ###  #   # #   # #####",
};
// clang-format on
constexpr Size lettering_size{lettering[0].size(), lettering.size()};

/// The 8-bit level at a pixel: light letters, a third of the picture wide, on dark grey.
int level_at(int x, int y, Size size) {
    const int dot = std::max(1, size.width / (3 * lettering_size.width));
    x -= (size.width - lettering_size.width * dot) / 2;
    y -= (size.height - lettering_size.height * dot) / 2;
    const bool inside = x >= 0 && y >= 0 && x < lettering_size.width * dot && y < lettering_size.height * dot;
    return inside && lettering[y / dot][x / dot] == '#' ? 150 : 40;
}

void paint_channel(Frame& frame, int index) {
    const PixelFormat& pixels = frame.format.pixels;
    const PixelFormat::Channel& channel = pixels.channels[index];
    const Plane& plane = frame.planes[channel.plane];
    const Size size = frame.format.size;
    const bool alpha = index == 3;
    const bool chroma = pixels.model == PixelFormat::Model::yuv && index > 0 && !alpha;
    const int bytes = pixels.sample_bytes();
    const int columns = pixels.row_bytes(channel.plane, size.width) / (bytes * channel.step);

    for (std::ptrdiff_t y = 0; y < pixels.rows(channel.plane, size.height); ++y) {
        for (int x = 0; x < columns; ++x) {
            const int level = (chroma ? 128 : level_at(x, y, size)) << (pixels.depth - 8);
            const int sample = (alpha ? (1 << pixels.depth) - 1 : level) << pixels.shift;
            std::uint8_t* place = plane.data + y * plane.stride + (x * channel.step + channel.offset) * bytes;
            for (int i = 0; i < bytes; ++i)
                place[i] = sample >> (8 * i);
        }
    }
}

} // namespace

Frame no_signal_picture(const VideoFormat& format) {
    Frame frame = FramePool().make(format.upright());
    for (int channel = 0; channel < 4; ++channel)
        if (format.pixels.channels[channel].step != 0)
            paint_channel(frame, channel);
    frame.properties.placeholder = true;
    return frame;
}

} // namespace pixelmill
