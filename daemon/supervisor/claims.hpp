#pragma once

#include <algorithm>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

namespace pixelmill {

/// A recursive lock for each name. Thread-safe.
class Claims {
public:
    /// Gives the names up when it is destroyed.
    using Claim = std::shared_ptr<void>;

    /// Waits until no other thread has any of the names, and takes them all at once.
    [[nodiscard]] Claim take(std::set<std::string> names) {
        const auto self = std::this_thread::get_id();
        std::unique_lock lock(mutex_);
        released_.wait(lock, [&] {
            return std::ranges::all_of(
                names, [&](const auto& name) { return !owners_.contains(name) || owners_.at(name) == self; });
        });
        std::erase_if(names, [&](const std::string& name) { return !owners_.emplace(name, self).second; });
        return {nullptr, [this, taken = std::move(names)](void*) {
                    const std::scoped_lock releasing(mutex_);
                    for (const std::string& name : taken)
                        owners_.erase(name);
                    released_.notify_all();
                }};
    }

private:
    std::mutex mutex_;
    std::condition_variable released_;
    std::map<std::string, std::thread::id> owners_;
};

} // namespace pixelmill
