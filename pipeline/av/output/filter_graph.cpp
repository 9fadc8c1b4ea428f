#include "av/output/filter_graph.hpp"

#include "av/libav_log.hpp"

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

namespace pixelmill {

FilterGraph::FilterGraph(const std::string& filters, std::string subject) : subject_(std::move(subject)) {
    const LibavErrors quiet;
    graph_->nb_threads = 1;
    const std::string sink = filters.starts_with("abuffer") ? "abuffersink@out" : "buffersink@out";
    const std::string text = filters + ',' + sink;
    require(avfilter_graph_parse_ptr(graph_.get(), text.c_str(), nullptr, nullptr, nullptr));
    input_ = graph_->filters[0];
    output_ = avfilter_graph_get_filter(graph_.get(), sink.c_str());
    require(avfilter_graph_config(graph_.get(), nullptr));
}

void FilterGraph::send(AVFrame* frame) {
    if (const int result = av_buffersrc_add_frame(input_, frame); result != AVERROR_EOF)
        require(result);
}

OwnedFrame FilterGraph::receive() {
    const LibavErrors quiet;
    OwnedFrame frame = make_frame();
    const int result = av_buffersink_get_frame(output_, frame.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF)
        return nullptr;
    require(result);
    return frame;
}

void FilterGraph::require(int result) const {
    check(result, "cannot convert", subject_);
}

} // namespace pixelmill
