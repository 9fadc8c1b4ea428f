#include "daemon/events/event_hub.hpp"

#include "core/json.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {

EventHub::Started EventHub::start(Event event, const ResultsLine& frame) {
    event.picture = wanting_pictures_.full() ? Event::Picture::none : Event::Picture::pending;
    {
        const std::scoped_lock lock(mutex_);
        event.masks = masks_[event.stream];
        event = store_.add(std::move(event));
        active_[event.id] = event.stream;
    }
    nlohmann::json description = describe_event(event);
    description["results"] = nlohmann::json::parse(frame.json());
    Started started{event.id, announce(event, description)};
    if (event.picture == Event::Picture::pending)
        wanting_pictures_.push(std::move(event));
    return started;
}

std::string EventHub::end(EventId id, Date date, double peak) {
    {
        const std::scoped_lock lock(mutex_);
        active_.erase(id);
    }
    const auto finish = [&](Event& event) {
        event.end = std::max(date, event.start);
        event.peak = peak;
    };
    const Event ended = store_.update(id, finish).value(); // The store keeps every event that lasts.
    return announce(ended, describe_event(ended));
}

std::string EventHub::announce(const Event& event, const nlohmann::json& description) {
    spdlog::debug("{}: {} has {}", event.stream, event.result, event.end ? "ended" : "started");
    std::string message = json_text(description);
    feed_.add(event.stream, message);
    mqtt_.announce(event, message);
    return message;
}

void EventHub::add_clip(EventId id, Clip clip) {
    store_.update(id, [&](Event& event) {
        clip.number = event.clips.empty() ? 0 : event.clips.back().number + 1;
        event.clips.push_back(clip);
    });
}

void EventHub::set_masks(const std::string& stream, const MaskSet& masks) {
    const auto forget_removed = [&](Event& event) {
        std::erase_if(event.masks, [&](const std::string& mask) { return !masks.contains(mask); });
    };
    const std::scoped_lock lock(mutex_);
    if (std::exchange(masks_[stream], masks) == masks)
        return;
    for (const auto& [id, its_stream] : active_)
        if (its_stream == stream)
            store_.update(id, forget_removed);
}

} // namespace pixelmill
