#include "filter/builtin/caption.hpp"

#include "core/error.hpp"

#include <ctime>

namespace pixelmill {

bool Caption::shows_date() const {
    const Caption plain{.pattern = pattern};
    constexpr std::chrono::days another_day_month_and_year{400};
    return plain.for_frame({}) != plain.for_frame({.time = another_day_month_and_year});
}

std::string Caption::for_frame(const FrameProperties& properties) const {
    const auto date = clock == Clock::wall ? properties.decoded_at : properties.recorded_at;
    const Time time = clock == Clock::play ? std::max(properties.time, Time{}) : date.time_since_epoch();
    const auto milliseconds = std::chrono::round<std::chrono::milliseconds>(time).count();
    const std::time_t seconds = milliseconds / 1000;
    std::tm fields{};
    (clock == Clock::play ? gmtime_r : localtime_r)(&seconds, &fields);

    // The leading space tells an empty result from one that does not fit.
    std::string text(max_bytes + 2, '\0');
    text.resize(std::strftime(text.data(), text.size(), (' ' + pattern).c_str(), &fields));
    if (text.empty())
        throw Error("the text is longer than {} bytes", max_bytes);

    // The name comes last, so that nothing in it is taken for a field.
    for (const auto& [field, value] :
         {std::pair<std::string_view, std::string>{"{frame}", std::to_string(properties.index)},
          {"{ms}", fmt::format("{:03}", milliseconds % 1000)},
          {"{name}", name}})
        for (auto at = text.find(field); at != std::string::npos; at = text.find(field, at + value.size()))
            text.replace(at, field.size(), value);
    return text.substr(1);
}

Caption caption_of(const Filter& filter, const FilterContext& context) {
    using enum Caption::Clock;
    Caption caption{.pattern = filter.value("text").value_or(""), .name = context.stream_name};
    const auto usual = context.live ? wall : caption.shows_date() ? recording : play;
    caption.clock = std::array{usual, wall, play, recording}.at(int_value(filter, "clock"));
    if (caption.pattern.empty())
        caption.pattern = caption.clock == play ? "%T" : "%F %T";
    return caption;
}

} // namespace pixelmill
