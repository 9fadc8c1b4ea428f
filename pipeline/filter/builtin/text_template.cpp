#include "filter/builtin/text_template.hpp"

#include "core/error.hpp"

#include <ctime>

namespace pixelmill {

bool TextTemplate::shows_date() const {
    const TextTemplate plain{.pattern = pattern};
    constexpr std::chrono::days another_day_month_and_year{400};
    return plain.for_frame({}) != plain.for_frame({.time = another_day_month_and_year});
}

std::string TextTemplate::for_frame(const FrameProperties& properties) const {
    const auto date = clock == Clock::wall ? properties.decoded_at : properties.recorded_at;
    const Time time =
        clock == Clock::play ? std::max(properties.input_time(), Time{}) : date.time_since_epoch();
    const auto milliseconds = std::chrono::round<std::chrono::milliseconds>(time).count();
    const std::time_t seconds = milliseconds / 1000;
    std::tm fields{};
    (clock == Clock::play ? gmtime_r : localtime_r)(&seconds, &fields);

    // strftime returns 0 both for an empty result and for one that does not fit. With a leading space, it can
    // only be the second.
    std::string text(max_bytes + 2, '\0');
    text.resize(std::strftime(text.data(), text.size(), (' ' + pattern).c_str(), &fields));
    if (text.empty())
        throw Error("the text is longer than {} bytes", max_bytes);

    // The name is inserted last, so that a field within the name is not expanded.
    for (const auto& [field, value] :
         {std::pair<std::string_view, std::string>{"{frame}", std::to_string(properties.index)},
          {"{ms}", fmt::format("{:03}", milliseconds % 1000)},
          {"{name}", name}})
        for (auto at = text.find(field); at != std::string::npos; at = text.find(field, at + value.size()))
            text.replace(at, field.size(), value);
    return text.substr(1);
}

TextTemplate text_template_of(const Filter& filter, const FilterContext& context) {
    using enum TextTemplate::Clock;
    TextTemplate text_template{.pattern = filter.value("text").value_or(""), .name = context.stream_name};
    const auto usual = context.live ? wall : text_template.shows_date() ? recording : play;
    text_template.clock = std::array{usual, wall, play, recording}.at(int_value(filter, "clock"));
    if (text_template.pattern.empty())
        text_template.pattern = text_template.clock == play ? "%T" : "%F %T";
    return text_template;
}

} // namespace pixelmill
