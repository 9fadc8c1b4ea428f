#include "jobs/frame_filter.hpp"

#include <utility>

namespace pixelmill {
namespace {

/// The router asks a sink for the format, but the frames come straight from the runner.
class FormatChooser final : public Sink {
public:
    explicit FormatChooser(Acceptor accept) : accept_(std::move(accept)) {}

    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override { return accept_(offered); }
    void write(const Frame& /*frame*/) override {}

private:
    const Acceptor accept_;
};

} // namespace

FrameFilter::FrameFilter(const Engine& engine, const Job& job, const SourceInfo& source, Acceptor accept)
    : engine_(engine), chain_(engine, job.chain), side_inputs_(engine, job, source),
      router_(engine, {.sinks = {std::make_shared<FormatChooser>(std::move(accept))}}, source.name, source,
              {}, side_inputs_.opener()) {}

void FrameFilter::prepare(const VideoFormat& input, const Filter::Values& values) {
    if (values == values_ && router_.current()->input == input)
        return;
    const Chain chain = chain_.with(values);
    router_.change([&](PlannedChain& route) {
        route.chain = chain;
        route.input = input;
    });
    values_ = values;
    placement_ = placement_of(chain, input);
    box_wait_ = box_wait_of(chain);
}

void FrameFilter::add_held_boxes(Frame& frame) {
    auto& boxes = frame.side_data.boxes;
    if (box_wait_ && !boxes)
        throw UsageError("mask: give each frame its boxes, or an empty list if there is nothing to hide");
    if (boxes && !box_wait_)
        throw UsageError("no filter takes the boxes; add \"mask boxes=posted\" to the chain");
    if (!boxes)
        return;
    require_valid_boxes(*boxes);
    if (box_wait_->hold == Time{})
        return;
    if (!held_boxes_)
        held_boxes_.emplace();
    held_boxes_->post(frame.properties.time, *boxes);
    boxes = held_boxes_->wait_for(frame.properties.time, box_wait_->hold, {}, {});
}

void FrameFilter::collect(std::vector<FrameFuture> pending, std::vector<PlacedFrame>& frames) const {
    for (FrameFuture& future : pending)
        for (Frame& frame : future.wait())
            frames.push_back({std::move(frame), placement_});
}

std::vector<PlacedFrame> FrameFilter::filter(Frame frame, const Filter::Values& values) {
    prepare(frame.format, values);
    add_held_boxes(frame);
    auto [route, side_frames] = router_.route_for(frame, {});
    if (!running_)
        runner_.emplace(engine_);

    // After a failure, `running_` stays null, and the next call starts afresh.
    std::vector<PlacedFrame> frames;
    if (std::exchange(running_, nullptr) != route)
        collect(runner_->use(route->plan), frames);
    std::vector<FrameFuture> pending = runner_->cut_before(frame);
    pending.push_back(runner_->submit(frame, std::move(side_frames)));
    collect(std::move(pending), frames);
    running_ = route;
    return frames;
}

std::vector<PlacedFrame> FrameFilter::drain() {
    std::vector<PlacedFrame> frames;
    held_boxes_.reset();
    if (running_)
        collect(runner_->drain(), frames);
    return frames;
}

} // namespace pixelmill
