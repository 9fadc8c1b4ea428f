#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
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

    /// The number stands for it in other processes. Generations with the same numbers are equal.
    static Generation create(std::uint64_t number) {
        Generation generation;
        generation.numbers_.push_back(number);
        generation.replaced_.push_back(std::make_shared<std::atomic<bool>>(false));
        return generation;
    }

    /// For a frame that has passed this chain and then `next`. It is outdated as soon as either is.
    [[nodiscard]] Generation followed_by(const Generation& next) const {
        Generation both = *this;
        both.numbers_.insert(both.numbers_.end(), next.numbers_.begin(), next.numbers_.end());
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

    /// One for each chain.
    [[nodiscard]] const std::vector<std::uint64_t>& numbers() const { return numbers_; }
    bool operator==(const Generation& other) const { return numbers_ == other.numbers_; }

private:
    std::vector<std::uint64_t> numbers_;
    std::vector<std::shared_ptr<std::atomic<bool>>> replaced_; ///< A flag for each chain.
};

} // namespace pixelmill
