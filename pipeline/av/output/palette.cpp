#include "av/output/palette.hpp"

#include "av/output/filter_graph.hpp"

#include <fmt/core.h>

namespace pixelmill {

OwnedFrame with_palette(const AVFrame& frame) {
    // A graph holds a frame back until the next one comes, so each gets its own. An ordered dither stands
    // still where the picture does.
    FilterGraph graph(
        fmt::format("buffer=video_size={}x{}:pix_fmt={}:time_base=1,split[a][b];[a]palettegen[p];"
                    "[b][p]paletteuse=dither=bayer:bayer_scale=4",
                    frame.width, frame.height, frame.format),
        "a picture to a palette");
    const OwnedFrame copy(allocated(av_frame_clone(&frame)));
    copy->pts = 0;
    graph.send(copy.get());
    graph.send(nullptr);
    return OwnedFrame(allocated(graph.receive().release()));
}

} // namespace pixelmill
