#include "filter/run/buffer_set.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

/// Leaves out the elements that a kernel has not filled with a box.
std::vector<Box> boxes_among(const Numbers& numbers) {
    std::vector<Box> boxes;
    for (std::size_t i = 0; i < numbers.size(); i += 4)
        if (const Box box{numbers[i], numbers[i + 1], numbers[i + 2], numbers[i + 3]};
            box.width > 0 && box.height > 0 && std::isfinite(box.x + box.y + box.width + box.height))
            boxes.push_back(box);
    return boxes;
}

} // namespace

// NVIDIA's driver makes the caller wait for a copy to memory that is not page-locked.
BufferSet::BufferSet(Device& device)
    : device_(device), blocks_(device.works_in_host_memory() ? FramePool() : device.pinned().make_pool()) {}

void BufferSet::use(std::shared_ptr<const Plan> plan) {
    std::vector<Buffer> buffers;
    for (const PlannedBuffer& wanted : plan->buffers) {
        std::size_t same = buffers_.size();
        if (plan_ && plan_->input == plan->input && !wanted.is_result())
            same = std::ranges::find(plan_->buffers, wanted.state_key, &PlannedBuffer::state_key) -
                   plan_->buffers.begin();
        if (wanted.owned_bytes == 0)
            buffers.emplace_back();
        else
            buffers.push_back(same < buffers_.size() ? buffers_[same]
                                                     : Buffer{device_.make_buffer(wanted.owned_bytes)});
    }
    plan_ = std::move(plan);
    buffers_ = std::move(buffers);
}

void BufferSet::forget_state() {
    for (Buffer& buffer : buffers_)
        buffer.needs_zeroing = true;
}

void BufferSet::enqueue_zeroing(const cl::CommandQueue& queue, std::size_t stage) {
    for (std::size_t i = 0; i < buffers_.size(); ++i)
        if (const PlannedBuffer& planned = plan_->buffers[i];
            planned.owned_bytes > 0 && plan_->stage_of(planned.delay) == stage &&
            std::exchange(buffers_[i].needs_zeroing, planned.is_result()))
            queue.enqueueFillBuffer(buffers_[i].memory, cl_uchar{0}, 0, planned.owned_bytes);
}

Frame BufferSet::make_block() {
    if (plan_->result_bytes == 0)
        return {};
    return blocks_.make({.size = {static_cast<int>(plan_->result_bytes), 1}, .pixels = pixels::grey8});
}

std::optional<cl::Event> BufferSet::enqueue_reading(const cl::CommandQueue& queue, int delay,
                                                    const Frame& block) const {
    std::vector<std::size_t> due;
    for (std::size_t i = 0; i < buffers_.size(); ++i)
        if (const PlannedBuffer& planned = plan_->buffers[i];
            planned.is_result() && planned.owned_bytes > 0 && planned.delay == delay)
            due.push_back(i);
    std::optional<cl::Event> last;
    for (const std::size_t i : due)
        queue.enqueueReadBuffer(buffers_[i].memory, CL_FALSE, 0, plan_->buffers[i].owned_bytes,
                                block.planes[0].data + plan_->buffers[i].offset, nullptr,
                                i == due.back() ? &last.emplace() : nullptr);
    return last;
}

Numbers numbers_in(const PlannedBuffer& result, const Frame& block) {
    return result.declared.element.decode({block.planes[0].data + result.offset, result.bytes()});
}

Results results_in(const Plan& plan, const std::vector<Frame>& blocks) {
    if (plan.result_bytes == 0)
        return {};
    std::vector<Result> results;
    for (const PlannedBuffer& buffer : plan.buffers) {
        if (!buffer.is_result() || buffer.for_retiming)
            continue;
        const NamedBuffer& declared = buffer.declared;
        Numbers numbers = numbers_in(buffer, blocks.at(plan.stage_of(buffer.delay)));
        const std::size_t row_length = declared.is_scalar()      ? 0
                                       : declared.length.empty() ? 1
                                                                 : declared.element.length;
        results.push_back(declared.holds_boxes ? Result::of_boxes(buffer.result_name, boxes_among(numbers))
                                               : Result{buffer.result_name, std::move(numbers), row_length});
    }
    return Results(std::move(results));
}

} // namespace pixelmill
