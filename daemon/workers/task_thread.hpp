#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace pixelmill {

/// Runs tasks one after the other, on a thread that exists only while there are any. Thread-safe.
/// Destroying it waits for all of them.
class TaskThread {
public:
    /// The task must not throw.
    void post(std::function<void()> task) {
        const std::scoped_lock lock(mutex_);
        tasks_.push_back(std::move(task));
        if (tasks_.size() == 1)
            thread_ = std::jthread([this] { work(); });
    }

    [[nodiscard]] bool idle() const {
        const std::scoped_lock lock(mutex_);
        return tasks_.empty();
    }

private:
    void work() {
        for (std::unique_lock lock(mutex_); !tasks_.empty(); tasks_.pop_front()) {
            std::function<void()> task = std::exchange(tasks_.front(), {});
            lock.unlock();
            std::exchange(task, {})();
            lock.lock();
        }
    }

    mutable std::mutex mutex_;
    std::deque<std::function<void()>> tasks_; ///< The first is running.
    std::jthread thread_;
};

} // namespace pixelmill
