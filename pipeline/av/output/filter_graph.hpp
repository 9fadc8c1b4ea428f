#pragma once

#include "av/libav.hpp"

extern "C" {
#include <libavfilter/avfilter.h>
}

namespace pixelmill {

/// A libavfilter graph with one input and one output, which runs on the caller's thread. Every failure throws
/// Error.
class FilterGraph {
public:
    /// `filters` start with `buffer` or `abuffer`, and leave their output open. `subject` is for messages.
    FilterGraph(const std::string& filters, std::string subject);

    /// Takes the frame's contents. A null frame ends the input. Frames are ignored once the output has ended.
    void send(AVFrame* frame);
    /// Null when the graph needs another frame, or has ended.
    OwnedFrame receive();

private:
    void require(int result) const;

    const std::string subject_;
    const Owned<AVFilterGraph, avfilter_graph_free> graph_{allocated(avfilter_graph_alloc())};
    AVFilterContext* input_ = nullptr;
    AVFilterContext* output_ = nullptr;
};

} // namespace pixelmill
