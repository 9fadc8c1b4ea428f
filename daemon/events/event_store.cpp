#include "daemon/events/event_store.hpp"

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/waiting.hpp"
#include "daemon/state/state_file.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <limits>

namespace pixelmill {
namespace {

constexpr Time expiry_interval = std::chrono::minutes(1);

/// For an event that lasted when the daemon was killed: the last time that it is known to have lasted.
Date last_sign_of(const Event& event) {
    Date last = event.start;
    std::error_code gone;
    for (const Clip& clip : event.clips)
        if (const auto written = last_write_time(clip.file, gone); !gone)
            last = std::max<Date>(last, std::chrono::file_clock::to_sys(written));
    return last;
}

bool is_deleted(const Clip& clip) {
    std::error_code unknown;
    return !exists(clip.file, unknown) && !unknown && exists(clip.root, unknown);
}

} // namespace

EventStore::EventStore(std::filesystem::path folder)
    : folder_(std::move(folder)), thread_([this](const std::stop_token& stop) { work(stop); }) {}

Event EventStore::add(Event event) {
    const auto start = std::chrono::floor<std::chrono::milliseconds>(event.start.time_since_epoch());
    const std::scoped_lock lock(mutex_);
    event.id = last_id_ = std::max<EventId>(last_id_ + 1, start.count());
    events_[event.id] = std::make_shared<Event>(event);
    unsaved_.insert(event.id);
    changed_.notify_one();
    return event;
}

std::optional<Event> EventStore::update(EventId id, const std::function<void(Event&)>& change) {
    const std::scoped_lock lock(mutex_);
    const auto found = events_.find(id);
    if (found == events_.end())
        return std::nullopt;
    Event event = *found->second;
    change(event);
    found->second = std::make_shared<Event>(event);
    unsaved_.insert(id);
    changed_.notify_one();
    return event;
}

void EventStore::erase(EventId id) {
    const std::scoped_lock lock(mutex_);
    events_.erase(id);
    unsaved_.insert(id);
    changed_.notify_one();
}

std::optional<Event> EventStore::find(EventId id) {
    loaded_.wait();
    const auto event = newest_before(id + 1);
    return event && event->id == id ? with_existing_clips(*event) : std::nullopt;
}

std::vector<Event> EventStore::list(EventId before, std::size_t limit,
                                    const std::function<bool(const Event&)>& wanted) {
    loaded_.wait();
    std::vector<Event> events;
    for (auto event = newest_before(before); event && events.size() < limit; event = newest_before(event->id))
        if (auto checked = wanted(*event) ? with_existing_clips(*event) : std::nullopt)
            events.push_back(std::move(*checked));
    return events;
}

void EventStore::store_picture(EventId id, std::string_view jpeg) {
    make_private_folder(folder_);
    write_file(picture_file(id), jpeg);
    if (!update(id, [](Event& event) { event.picture = Event::Picture::stored; }))
        erase(id); // It has gone meanwhile, and the picture must follow.
}

std::filesystem::path EventStore::file_of(EventId id, std::string_view extension) const {
    return folder_ / fmt::format("{}{}", id, extension);
}

/// Callers walk the events with it, so that the lock, which streams take too, is only ever held briefly.
std::shared_ptr<const Event> EventStore::newest_before(EventId id) {
    const std::scoped_lock lock(mutex_);
    const auto after = events_.lower_bound(id);
    return after == events_.begin() ? nullptr : std::prev(after)->second;
}

/// Forgets the clips that have been deleted, and with the last of them the event. While an event lasts, it
/// remembers that it has had clips.
std::optional<Event> EventStore::with_existing_clips(Event event) {
    if (event.clips.empty())
        return event;
    std::set<int> deleted;
    for (const Clip& clip : event.clips)
        if (is_deleted(clip))
            deleted.insert(clip.number);
    const auto forget_deleted = [&](Event& changed) {
        std::erase_if(changed.clips, [&](const Clip& clip) { return deleted.contains(clip.number); });
    };
    forget_deleted(event);
    if (event.clips.empty() && event.end) {
        erase(event.id);
        return std::nullopt;
    }
    if (!event.clips.empty() && !deleted.empty())
        update(event.id, forget_deleted);
    return event;
}

void EventStore::work(const std::stop_token& stop) {
    load();
    loaded_.count_down();
    auto expire_at = Clock::now();
    for (bool last_round = false; !last_round;) {
        last_round = stop.stop_requested();
        if (Clock::now() >= expire_at) {
            expire(stop);
            expire_at = Clock::now() + expiry_interval;
        }
        try {
            save_changes();
            std::unique_lock lock(mutex_);
            changed_.wait_until(lock, stop, expire_at, [&] { return !unsaved_.empty(); });
        } catch (const std::exception& error) {
            if (!std::exchange(failing_, true))
                spdlog::warn("{}; events are kept in memory meanwhile", error.what());
            sleep_for(std::chrono::seconds(5), stop);
        }
    }
}

void EventStore::load() {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder_, error), end; entry != end;
         entry.increment(error)) {
        if (entry->path().extension() != ".json")
            continue;
        try {
            Event event = read_event(load_state(entry->path()));
            std::error_code absent;
            event.picture =
                exists(picture_file(event.id), absent) ? Event::Picture::stored : Event::Picture::none;
            if (!event.end)
                event.end = last_sign_of(event);
            const std::scoped_lock lock(mutex_);
            last_id_ = std::max(last_id_, event.id);
            events_.try_emplace(event.id, std::make_shared<Event>(event));
        } catch (const Error& problem) {
            spdlog::warn("leaving out the event {}: {}", entry->path().stem().string(), problem.what());
        }
    }
}

void EventStore::save_changes() {
    std::unique_lock lock(mutex_);
    while (!unsaved_.empty()) {
        const EventId id = unsaved_.extract(unsaved_.begin()).value();
        const auto event = events_.contains(id) ? events_.at(id) : nullptr;
        lock.unlock();
        try {
            if (event) {
                make_private_folder(folder_);
                store_state(file_of(id, ".json"), write_event(*event));
            } else {
                erase_state(picture_file(id));
                erase_state(file_of(id, ".json"));
            }
        } catch (const Error&) {
            lock.lock();
            unsaved_.insert(id);
            throw;
        }
        failing_ = false;
        lock.lock();
    }
}

void EventStore::expire(const std::stop_token& stop) {
    const Date oldest_kept = std::chrono::system_clock::now() - longest_without_clips;
    std::map<std::string, int> without_clips;
    for (auto event = newest_before(std::numeric_limits<EventId>::max()); event && !stop.stop_requested();
         event = newest_before(event->id)) {
        if (!event->clips.empty())
            std::ignore = with_existing_clips(*event);
        else if (event->end &&
                 (++without_clips[event->stream] > most_without_clips || event->end < oldest_kept))
            erase(event->id);
    }
}

} // namespace pixelmill
