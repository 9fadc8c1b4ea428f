#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace pixelmill {

/// A bounded queue between threads. Either end may close it, which wakes the other.
template <typename T>
class Queue {
public:
    enum class WhenFull { wait, drop_oldest };

    explicit Queue(std::size_t capacity, WhenFull policy = WhenFull::wait)
        : capacity_(capacity), policy_(policy) {}

    /// Returns false, and discards the item, once the queue is closed.
    bool push(T item) {
        std::unique_lock lock(mutex_);
        if (policy_ == WhenFull::wait)
            changed_.wait(lock, [&] { return closed_ || items_.size() < capacity_; });
        if (closed_)
            return false;
        if (items_.size() == capacity_) {
            items_.pop_front();
            ++dropped_;
        }
        items_.push_back(std::move(item));
        changed_.notify_all();
        return true;
    }

    /// Waits for an item. Returns nothing once the queue is closed and empty.
    std::optional<T> pop() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return closed_ || !items_.empty(); });
        if (items_.empty())
            return std::nullopt;
        std::optional<T> item(std::move(items_.front()));
        items_.pop_front();
        changed_.notify_all();
        return item;
    }

    /// Drops all that is inside but the newest item.
    void skip_to_newest() {
        const std::scoped_lock lock(mutex_);
        for (; items_.size() > 1; ++dropped_)
            items_.pop_front();
        changed_.notify_all();
    }

    /// Nothing more goes in. What is inside still comes out.
    void close() {
        const std::scoped_lock lock(mutex_);
        closed_ = true;
        changed_.notify_all();
    }

    /// Closes the queue and discards what is inside.
    void cancel() {
        std::deque<T> discarded;
        const std::scoped_lock lock(mutex_);
        closed_ = true;
        discarded.swap(items_);
        changed_.notify_all();
    }

    [[nodiscard]] std::size_t size() const {
        const std::scoped_lock lock(mutex_);
        return items_.size();
    }

    /// How many items `drop_oldest` and `skip_to_newest` have cost.
    [[nodiscard]] std::size_t dropped() const {
        const std::scoped_lock lock(mutex_);
        return dropped_;
    }

private:
    const std::size_t capacity_;
    const WhenFull policy_;
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<T> items_;
    std::size_t dropped_ = 0;
    bool closed_ = false;
};

} // namespace pixelmill
