#include "media/output/palette.hpp"

#include "media/libav_log.hpp"

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

#include <fmt/core.h>

namespace pixelmill {

OwnedFrame with_palette(const AVFrame& frame) {
    const LibavErrors quiet;
    const auto require = [](int result) { check(result, "cannot choose", "a palette"); };
    // A graph holds a frame back until the next one comes, so each gets its own. An ordered dither stands
    // still where the picture does.
    const Owned<AVFilterGraph, avfilter_graph_free> graph(allocated(avfilter_graph_alloc()));
    graph->nb_threads = 1;
    const std::string text =
        fmt::format("buffer@in=video_size={}x{}:pix_fmt={}:time_base=1,split[a][b];[a]palettegen[p];"
                    "[b][p]paletteuse=dither=bayer:bayer_scale=4,buffersink@out",
                    frame.width, frame.height, frame.format);
    require(avfilter_graph_parse_ptr(graph.get(), text.c_str(), nullptr, nullptr, nullptr));
    require(avfilter_graph_config(graph.get(), nullptr));

    AVFilterContext* input = avfilter_graph_get_filter(graph.get(), "buffer@in");
    const OwnedFrame copy(allocated(av_frame_clone(&frame)));
    copy->pts = 0;
    require(av_buffersrc_add_frame(input, copy.get()));
    require(av_buffersrc_add_frame(input, nullptr));
    OwnedFrame result = make_frame();
    require(av_buffersink_get_frame(avfilter_graph_get_filter(graph.get(), "buffersink@out"), result.get()));
    return result;
}

} // namespace pixelmill
