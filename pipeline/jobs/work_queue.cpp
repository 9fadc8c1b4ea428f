#include "jobs/work_queue.hpp"

#include <algorithm>

namespace pixelmill {

WorkQueue::WorkQueue(std::size_t items, std::size_t workers)
    : full_rounds_(items / workers), in_last_round_(items % workers), runs_(workers) {
    for (std::size_t worker = 0, first = 0; worker < workers; first = runs_[worker++].end)
        runs_[worker] = {first, first + full_rounds_ + (worker < in_last_round_ ? 1 : 0)};
}

std::optional<std::size_t> WorkQueue::next(std::size_t worker) {
    const std::scoped_lock lock(mutex_);
    Run& own = runs_[worker];
    if (own.size() == 0) {
        Run& longest = *std::ranges::max_element(runs_, {}, &Run::size);
        own = {longest.first + longest.size() / 2, longest.end};
        longest.end = own.first;
    }
    return own.size() > 0 ? std::optional(own.first++) : std::nullopt;
}

std::size_t WorkQueue::company_of(std::size_t item) const {
    const std::size_t longer_run = full_rounds_ + 1;
    const bool in_last_round = item < in_last_round_ * longer_run && item % longer_run == full_rounds_;
    return in_last_round ? in_last_round_ : runs_.size();
}

} // namespace pixelmill
