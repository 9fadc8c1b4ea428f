#pragma once

#include "core/frame.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <shared_mutex>

namespace pixelmill {

/// In a worker: hands a stream's frames straight to the streams in the same worker that read it. A link is
/// the number that both the output and its reader have got from the supervisor. Thread-safe.
class Links {
public:
    /// Returns whether it has taken the frame. It must not block.
    using Reader = std::function<bool(const Frame&)>;

    /// The reader gets frames until the result is destroyed.
    [[nodiscard]] std::shared_ptr<void> add(std::uint64_t link, Reader reader) {
        const std::scoped_lock lock(mutex_);
        return {nullptr, [this, entry = readers_.emplace(link, std::move(reader))](void*) {
                    const std::scoped_lock removing(mutex_);
                    readers_.erase(entry);
                }};
    }

    /// Returns false if the frame must go through the supervisor.
    bool forward(std::uint64_t link, const Frame& frame) const {
        const std::shared_lock lock(mutex_);
        const auto [first, last] = readers_.equal_range(link);
        return std::any_of(first, last, [&](const auto& entry) { return entry.second(frame); });
    }

private:
    mutable std::shared_mutex mutex_;
    std::multimap<std::uint64_t, Reader> readers_;
};

} // namespace pixelmill
