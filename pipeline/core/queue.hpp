#pragma once

#include "core/waiting.hpp"

#include <cstdint>
#include <deque>
#include <optional>

namespace pixelmill {

enum class WhenFull {
    wait,        ///< `push` waits for room.
    drop_oldest, ///< `push` drops the oldest items until the rest fit. It never drops the new one.
    grow,        ///< `push` takes the item anyway. The producer asks `full` first, and chooses what to skip.
};

/// A queue is full when it reaches any of these limits.
struct QueuePolicy {
    std::size_t items = SIZE_MAX;
    std::size_t bytes = SIZE_MAX;
    Time age = Time::max(); ///< Of the oldest item.
    WhenFull when_full = WhenFull::wait;
};

/// A bounded queue between threads. Either end may close it, which wakes the other.
template <typename T>
class Queue {
public:
    explicit Queue(QueuePolicy policy) : policy_(policy) {}

    /// Returns false, and discards the item, once the queue is closed.
    bool push(T item, std::size_t bytes = 0, Clock::time_point now = Clock::now()) {
        std::unique_lock lock(mutex_);
        if (policy_.when_full == WhenFull::wait)
            changed_.wait(lock, [&] { return closed_ || !over_limit(1, now); });
        if (closed_)
            return false;
        entries_.push_back({std::move(item), bytes, now});
        bytes_ += bytes;
        while (policy_.when_full == WhenFull::drop_oldest && main_items() > 1 && over_limit(0, now))
            drop_oldest();
        changed_.notify_all();
        return true;
    }

    /// Queues an item of a second kind, such as an audio packet among frames. These have a limit of their
    /// own, so that neither kind pushes the other out. Never waits: the oldest side item makes room.
    void push_side_item(T item) {
        constexpr std::size_t max_side_items = 256;
        const std::scoped_lock lock(mutex_);
        if (closed_)
            return;
        entries_.push_back({.item = std::move(item), .side = true});
        if (++side_items_ > max_side_items)
            remove(std::ranges::find(entries_, true, &Entry::side));
        changed_.notify_all();
    }

    /// Waits for an item. Returns nothing once the queue is closed and empty.
    std::optional<T> pop() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return closed_ || !entries_.empty(); });
        return remove(entries_.begin());
    }

    /// Returns nothing if the queue is empty.
    std::optional<T> try_pop() {
        const std::scoped_lock lock(mutex_);
        return remove(entries_.begin());
    }

    /// Waits until `pop` would return at once. Returns false if the time runs out first.
    bool wait_for(Time limit) {
        std::unique_lock lock(mutex_);
        return changed_.wait_for(lock, limit, [&] { return closed_ || !entries_.empty(); });
    }

    /// Applies from the next `push` on.
    void set_item_limit(std::size_t items) {
        const std::scoped_lock lock(mutex_);
        policy_.items = items;
    }

    /// Drops every item but the newest.
    void skip_to_newest() {
        const std::scoped_lock lock(mutex_);
        while (main_items() > 1)
            drop_oldest();
    }

    /// Nothing more goes in. What is inside still comes out.
    void close() {
        const std::scoped_lock lock(mutex_);
        closed_ = true;
        changed_.notify_all();
    }

    /// Closes the queue and discards what is inside.
    void cancel() {
        std::deque<Entry> discarded;
        const std::scoped_lock lock(mutex_);
        closed_ = true;
        discarded.swap(entries_);
        bytes_ = side_items_ = 0;
        changed_.notify_all();
    }

    [[nodiscard]] bool full() const {
        const std::scoped_lock lock(mutex_);
        return over_limit(1, Clock::now());
    }

    /// How many items have been dropped, not counting side items.
    [[nodiscard]] std::int64_t dropped() const {
        const std::scoped_lock lock(mutex_);
        return dropped_;
    }

private:
    struct Entry {
        T item;
        std::size_t bytes = 0;
        Clock::time_point pushed_at = Clock::now();
        bool side = false;
    };

    [[nodiscard]] std::size_t main_items() const { return entries_.size() - side_items_; }

    [[nodiscard]] bool over_limit(std::size_t more_items, Clock::time_point now) const {
        return main_items() + more_items > policy_.items || bytes_ > policy_.bytes ||
               (!entries_.empty() && now - entries_.front().pushed_at > policy_.age);
    }

    void drop_oldest() {
        remove(std::ranges::find(entries_, false, &Entry::side));
        ++dropped_;
    }

    std::optional<T> remove(typename std::deque<Entry>::iterator entry) {
        if (entry == entries_.end())
            return std::nullopt;
        std::optional<T> item(std::move(entry->item));
        bytes_ -= entry->bytes;
        side_items_ -= entry->side ? 1 : 0;
        entries_.erase(entry);
        changed_.notify_all();
        return item;
    }

    QueuePolicy policy_;
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Entry> entries_;
    std::size_t bytes_ = 0;
    std::size_t side_items_ = 0;
    std::int64_t dropped_ = 0;
    bool closed_ = false;
};

} // namespace pixelmill
