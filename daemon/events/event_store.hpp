#pragma once

#include "daemon/events/event.hpp"

#include <condition_variable>
#include <functional>
#include <latch>
#include <map>
#include <mutex>
#include <thread>

namespace pixelmill {

/// Keeps the events of all streams in memory, and copies them to a folder on a thread of its own. An event
/// goes when the last of its clips has been deleted. Thread-safe.
class EventStore {
public:
    /// The limits for each stream's events that have no clip.
    static constexpr int most_without_clips = 1000;
    static constexpr std::chrono::days longest_without_clips{30};

    /// Returns at once, and reads the folder in the background.
    explicit EventStore(std::filesystem::path folder);

    // These two never wait for the disk.
    /// Gives the event its id, and returns it.
    Event add(Event event);
    /// Returns the event after the change, or nothing if it has gone.
    std::optional<Event> update(EventId id, const std::function<void(Event&)>& change);

    // These wait for the disk. Events come without the clips that have been deleted.
    [[nodiscard]] std::optional<Event> find(EventId id);
    /// Up to `limit` events that are `wanted` and have ids below `before`, the newest first.
    [[nodiscard]] std::vector<Event> list(EventId before, std::size_t limit,
                                          const std::function<bool(const Event&)>& wanted);
    /// Throws Error.
    void store_picture(EventId id, std::string_view jpeg);

    [[nodiscard]] std::filesystem::path picture_file(EventId id) const { return file_of(id, ".jpg"); }

private:
    [[nodiscard]] std::filesystem::path file_of(EventId id, std::string_view extension) const;
    [[nodiscard]] std::shared_ptr<const Event> newest_before(EventId id);
    [[nodiscard]] std::optional<Event> with_existing_clips(Event event);
    void erase(EventId id);
    void work(const std::stop_token& stop);
    void load();
    void save_changes();
    void expire(const std::stop_token& stop);

    const std::filesystem::path folder_;
    std::latch loaded_{1};
    bool failing_ = false; ///< Whether the thread's latest write has failed.

    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::map<EventId, std::shared_ptr<const Event>> events_;
    std::set<EventId> unsaved_; ///< Changed or erased since they were last written.
    EventId last_id_ = 0;

    std::jthread thread_;
};

} // namespace pixelmill
