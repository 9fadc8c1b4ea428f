#include "daemon/workers/generation_table.hpp"

#include "core/waiting.hpp"

#include <algorithm>
#include <atomic>

namespace pixelmill {

std::uint64_t unique_number() {
    static std::atomic<std::uint64_t> latest = 0;
    return ++latest;
}

Generation GenerationTable::resolve(const std::vector<std::uint64_t>& numbers) {
    const std::scoped_lock lock(mutex_);
    Generation all;
    for (const std::uint64_t number : numbers) {
        if (number > known_up_to_ && !current_.contains(number))
            current_[number] = Generation::create(number);
        const auto found = current_.find(number);
        const Generation one = found != current_.end() ? found->second : Generation::create(number);
        if (found == current_.end())
            one.mark_outdated();
        all = all.followed_by(one);
    }
    return all;
}

Generation GenerationTable::create() {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t number = unique_number();
    return current_[number] = Generation::create(number);
}

void GenerationTable::retire(const Generation& generation, std::chrono::system_clock::time_point cutoff) {
    constexpr Time longest_wait_in_a_chain = std::chrono::seconds(30);
    const std::scoped_lock lock(mutex_);
    const auto now = Clock::now();
    std::erase_if(retired_, [&](const auto& entry) { return entry.second.kept_until < now; });
    generation.mark_outdated();
    for (const std::uint64_t number : generation.numbers())
        if (current_.erase(number) > 0)
            retired_[number] = {cutoff, now + longest_wait_in_a_chain};
}

bool GenerationTable::admits(const Frame& frame) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::all_of(frame.side_data.generation.numbers(), [&](std::uint64_t number) {
        return current_.contains(number) ||
               (retired_.contains(number) && frame.properties.decoded_at < retired_.at(number).cutoff);
    });
}

std::vector<std::uint64_t> GenerationTable::current() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::uint64_t> numbers;
    numbers.reserve(current_.size());
    for (const auto& entry : current_)
        numbers.push_back(entry.first);
    return numbers;
}

void GenerationTable::update(const std::vector<std::uint64_t>& current) {
    const std::scoped_lock lock(mutex_);
    known_up_to_ = current.empty() ? 0 : current.back();
    std::erase_if(current_, [&](const auto& entry) {
        const bool replaced =
            entry.first <= known_up_to_ && !std::ranges::binary_search(current, entry.first);
        if (replaced)
            entry.second.mark_outdated();
        return replaced;
    });
    for (const std::uint64_t number : current)
        if (!current_.contains(number))
            current_[number] = Generation::create(number);
}

} // namespace pixelmill
