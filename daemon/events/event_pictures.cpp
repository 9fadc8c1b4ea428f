#include "daemon/events/event_pictures.hpp"

#include "core/error.hpp"

#include <spdlog/spdlog.h>

#include <list>

namespace pixelmill {
namespace {

constexpr Time event_picture_timeout = std::chrono::seconds(30);
constexpr Time event_picture_poll = std::chrono::milliseconds(10);

} // namespace

EventPictures::EventPictures(EventHub& hub, PreviewOpener open_preview)
    : hub_(hub), open_preview_(std::move(open_preview)), thread_([this] { work(); }) {}

EventPictures::~EventPictures() {
    hub_.wanting_pictures().cancel();
}

void EventPictures::work() {
    Queue<Event>& started = hub_.wanting_pictures();
    for (std::list<Wanted> waiting;; waiting.remove_if([&](Wanted& wanted) { return settle(wanted); })) {
        if (!waiting.empty() && !started.wait_for(event_picture_poll))
            continue;
        std::optional<Event> event = started.pop();
        if (!event)
            return;
        waiting.push_back({.event = std::move(*event), .deadline = Clock::now() + event_picture_timeout});
    }
}

bool EventPictures::settle(Wanted& wanted) try {
    return take_picture(wanted);
} catch (const std::exception& error) {
    spdlog::warn("{}: an event has no picture: {}", wanted.event.stream, error.what());
    hub_.store().update(wanted.event.id, [](Event& event) { event.picture = Event::Picture::none; });
    return true;
}

bool EventPictures::take_picture(Wanted& wanted) {
    if (!wanted.view.preview)
        wanted.view = open_preview_(wanted.event.stream, Previews::for_events);
    const Preview::State state = wanted.view.preview->state();
    // A preview that was open already may still hold the frame before the event.
    if (!state.frame || state.frame->properties.placeholder ||
        state.frame->properties.decoded_at < wanted.event.start) {
        if (state.finished || Clock::now() > wanted.deadline)
            throw Error("no frame has come");
        return false;
    }
    const std::string jpeg = wanted.view.preview->encode(*state.frame);
    if (!wanted.view.hidden.stop_requested())
        hub_.mqtt().send_picture(wanted.event.stream, jpeg, state.frame->side_data.generation);
    hub_.store().store_picture(wanted.event.id, jpeg);
    return true;
}

} // namespace pixelmill
