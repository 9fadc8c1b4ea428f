#include "live/item_buffer.hpp"

namespace pixelmill {

void ItemBuffer::push(Source::Item item) {
    const bool frame = std::holds_alternative<Frame>(item);
    const auto alike = [&](const Source::Item& other) { return other.index() == item.index(); };
    const std::scoped_lock lock(mutex_);
    if (closed_)
        return;
    if (std::cmp_greater_equal(std::ranges::count_if(items_, alike), frame ? frame_limit_ : packet_limit)) {
        items_.erase(std::ranges::find_if(items_, alike));
        dropped_frames_ += frame ? 1 : 0;
    }
    items_.push_back(std::move(item));
    filled_.notify_one();
}

std::optional<Source::Item> ItemBuffer::pop(const std::stop_token& stop, Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    filled_.wait_until(lock, stop, deadline, [&] { return closed_ || !items_.empty(); });
    if (items_.empty() || stop.stop_requested())
        return std::nullopt;
    std::optional<Source::Item> item(std::move(items_.front()));
    items_.pop_front();
    return item;
}

void ItemBuffer::close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    filled_.notify_all();
}

bool ItemBuffer::closed() const {
    const std::scoped_lock lock(mutex_);
    return closed_;
}

void ItemBuffer::reset() {
    const std::scoped_lock lock(mutex_);
    items_.clear();
    closed_ = false;
}

std::int64_t ItemBuffer::dropped_frames() const {
    const std::scoped_lock lock(mutex_);
    return dropped_frames_;
}

} // namespace pixelmill
