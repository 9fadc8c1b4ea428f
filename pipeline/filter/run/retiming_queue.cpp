#include "filter/run/retiming_queue.hpp"

#include "filter/run/buffer_set.hpp"

#include <utility>

namespace pixelmill {

RetimingQueue::RetimingQueue(PlannedRetiming planned) : planned_(std::move(planned)) {}

std::vector<HeldFrame> RetimingQueue::push(HeldFrame frame, const PlannedBuffer* measurements,
                                           cl::Event ready) {
    waiting_.push_back(
        {std::move(frame), measurements ? std::optional(*measurements) : std::nullopt, std::move(ready)});
    if (std::ssize(waiting_) - measured() > planned_.unread_frames())
        measure_next();
    std::vector<HeldFrame> made;
    if (measured() > planned_.retiming.later_frames)
        decide_next(made);
    return made;
}

std::vector<HeldFrame> RetimingQueue::finish() {
    std::vector<HeldFrame> made;
    while (!waiting_.empty()) {
        if (measured() < std::ssize(waiting_) && measured() <= planned_.retiming.later_frames)
            measure_next();
        else
            decide_next(made);
    }
    return made;
}

void RetimingQueue::measure_next() {
    const Waiting& next = waiting_[measured()];
    Numbers numbers;
    if (next.measurements) {
        next.ready.wait();
        numbers = numbers_in(*next.measurements, next.frame.result_blocks.back());
    }
    const auto& summarise = planned_.retiming.summarise;
    window_.push_back({next.frame.properties, summarise ? summarise(numbers) : std::move(numbers)});
}

void RetimingQueue::decide_next(std::vector<HeldFrame>& made) {
    const Retiming& retiming = planned_.retiming;
    const HeldFrame& input = waiting_.front().frame;
    const FrameProperties& own = input.properties;
    // A segment of a file counts from where one pass would be.
    if (!next_index_ || retiming.rate == Rational{1, 1})
        next_index_ = planned_.live ? own.index : own.index * retiming.rate.num / retiming.rate.den;
    after_break_ = after_break_ || own.after_break;
    if (input.side_data.captions)
        captions_ += *input.side_data.captions;

    for (RetimedFrame& retimed : retiming.decide({window_, earlier_})) {
        HeldFrame& frame = made.emplace_back(input);
        frame.properties.time = retimed.time;
        frame.properties.duration = retimed.duration;
        frame.properties.index = (*next_index_)++;
        frame.properties.recorded_at += retimed.time - own.time;
        frame.properties.after_break = std::exchange(after_break_, false);
        if (retiming.rate != Rational{1, 1})
            frame.side_data.captions = take_captions();
        frame.decision = std::move(retimed.decision);
        frame.sources.clear();
        for (const int offset : retimed.pictures)
            frame.sources.push_back(decided_ + offset);
    }
    if (!retiming.recursive)
        captions_.clear();

    waiting_.pop_front();
    ++decided_;
    if (earlier_ < retiming.earlier_frames)
        ++earlier_;
    else
        window_.pop_front();
}

std::shared_ptr<const std::string> RetimingQueue::take_captions() {
    constexpr std::size_t most_bytes = 93; // A frame has room for 31 triples.
    if (captions_.empty())
        return nullptr;
    auto taken = std::make_shared<const std::string>(captions_.substr(0, most_bytes));
    captions_.erase(0, most_bytes);
    return taken;
}

} // namespace pixelmill
