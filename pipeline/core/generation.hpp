#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

namespace pixelmill {

/// Stands for one version of a live stream's chain. Each frame carries the generation that made it, so that
/// a picture from before a change, such as a new mask, can be recognised in whatever queue it has waited.
/// Copies stand for the same version, and may be used from different threads.
class Generation {
public:
    /// Of no chain. It is never outdated.
    Generation() = default;

    static Generation create() {
        Generation generation;
        generation.replaced_.push_back(std::make_shared<std::atomic<bool>>(false));
        return generation;
    }

    /// For a frame that has passed this chain and then `next`. It is outdated as soon as either is.
    [[nodiscard]] Generation followed_by(const Generation& next) const {
        Generation both = *this;
        both.replaced_.insert(both.replaced_.end(), next.replaced_.begin(), next.replaced_.end());
        return both;
    }

    /// Call it once the chain has been replaced, and before that change is acknowledged.
    void mark_outdated() const {
        for (const auto& replaced : replaced_)
            *replaced = true;
    }

    /// No reader or output may start with such a frame. Those that have started still get it, so that a
    /// change costs them no frames.
    [[nodiscard]] bool outdated() const {
        return std::ranges::any_of(replaced_, [](const auto& replaced) { return replaced->load(); });
    }

    bool operator==(const Generation&) const = default;

private:
    std::vector<std::shared_ptr<std::atomic<bool>>> replaced_; ///< A flag for each chain.
};

} // namespace pixelmill
