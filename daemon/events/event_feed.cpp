#include "daemon/events/event_feed.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace pixelmill {

EventFeed::EventFeed()
    : last_number_(
          std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch())
              .count()) {}

void EventFeed::add(std::string stream, std::string json) {
    const std::scoped_lock lock(mutex_);
    messages_.push_back({++last_number_, std::move(stream), std::move(json)});
    if (messages_.size() > most_kept)
        messages_.pop_front();
    std::exchange(changed_, {}).request_stop();
}

EventFeed::News EventFeed::after(std::int64_t number) const {
    const std::scoped_lock lock(mutex_);
    return {{std::ranges::upper_bound(messages_, number, {}, &EventMessage::number), messages_.end()},
            last_number_,
            changed_.get_token()};
}

} // namespace pixelmill
