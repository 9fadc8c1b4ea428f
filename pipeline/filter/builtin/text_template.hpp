#pragma once

#include "filter/builtin/filter_setup.hpp"

namespace pixelmill {

/// A text with fields that each frame fills in: those of strftime, {name}, {frame} and {ms}.
struct TextTemplate {
    enum class Clock { wall, play, recording };

    std::string pattern;
    std::string name;
    Clock clock = Clock::play;

    static constexpr std::size_t max_bytes = 4096;

    /// Whether a field of the pattern shows the day, the month or the year.
    [[nodiscard]] bool shows_date() const;
    /// Throws Error if the result is longer than max_bytes.
    [[nodiscard]] std::string for_frame(const FrameProperties& properties) const;
};

/// What a `text` filter writes.
TextTemplate text_template_of(const Filter& filter, const FilterContext& context);

} // namespace pixelmill
