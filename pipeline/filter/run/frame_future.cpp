#include "filter/run/frame_future.hpp"

#include "compute/slot_ring.hpp"
#include "filter/run/buffer_set.hpp"

#include <algorithm>

namespace pixelmill {

FrameFuture::FrameFuture(std::shared_ptr<const Plan> plan, std::unique_ptr<InFlightFrame> in_flight)
    : plan_(std::move(plan)), in_flight_(std::move(in_flight)) {}
FrameFuture::FrameFuture(FrameFuture&& other) noexcept = default;
FrameFuture& FrameFuture::operator=(FrameFuture&& other) noexcept = default;
FrameFuture::~FrameFuture() = default;

std::vector<Frame> FrameFuture::wait() {
    explaining_opencl("filtering", [&] { in_flight_->wait(); });
    in_flight_->inputs.clear();
    std::vector<Frame> frames;
    for (FrameFuture& step : later_steps_)
        std::ranges::move(step.wait(), std::back_inserter(frames));
    if (!leaving_)
        return frames;
    // What another stream has measured is not handed on, since this chain may hide what that was about.
    leaving_->side_data.results =
        leaving_->properties.placeholder ? Results() : results_in(*plan_, leaving_->result_blocks);
    leaving_->side_data.boxes.reset(); // They were for this chain's picture.
    for (const std::optional<std::size_t> output : plan_->output_order) {
        Frame& frame = frames.emplace_back(!output      ? Frame()
                                           : handed_on_ ? *handed_on_
                                                        : in_flight_->outputs[*output]);
        frame.properties = leaving_->properties;
        frame.side_data = leaving_->side_data;
    }
    return frames;
}

} // namespace pixelmill
