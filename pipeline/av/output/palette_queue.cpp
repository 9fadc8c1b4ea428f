#include "av/output/palette_queue.hpp"

#include "av/output/filter_graph.hpp"
#include "core/error.hpp"
#include "core/machine.hpp"

namespace pixelmill {
namespace {

OwnedFrame with_palette(const AVFrame& frame) {
    // A graph holds a frame back until the next one comes, so each frame gets its own graph. An ordered
    // dither does not flicker where the picture is still.
    FilterGraph graph(
        fmt::format("buffer=video_size={}x{}:pix_fmt={}:time_base=1,split[a][b];[a]palettegen[p];"
                    "[b][p]paletteuse=dither=bayer:bayer_scale=4",
                    frame.width, frame.height, frame.format),
        "a picture to a palette");
    const OwnedFrame copy(allocated(av_frame_clone(&frame)));
    copy->pts = 0;
    graph.send(copy.get());
    graph.send(nullptr);
    OwnedFrame reduced(allocated(graph.receive().release()));
    reduced->pts = frame.pts;
    return reduced;
}

} // namespace

PaletteQueue::PaletteQueue(int threads) : threads_(threads > 0 ? threads : usable_cores()) {}

OwnedFrame PaletteQueue::push(OwnedFrame frame) {
    pending_.push_back(
        std::async(std::launch::async, [frame = std::move(frame)] { return with_palette(*frame); }));
    return pending_.size() > threads_ ? pop() : nullptr;
}

OwnedFrame PaletteQueue::pop() {
    if (pending_.empty())
        return nullptr;
    std::future<OwnedFrame> oldest = std::move(pending_.front());
    pending_.pop_front();
    return oldest.get();
}

} // namespace pixelmill
