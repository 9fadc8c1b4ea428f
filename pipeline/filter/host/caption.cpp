#include "filter/host/caption.hpp"

#include "core/error.hpp"

#include <ctime>

namespace pixelmill {

std::string Caption::for_frame(const Stamp& stamp) const {
    const Time time = wall_clock ? Time(stamp.decoded_at.time_since_epoch()) : std::max(stamp.time, Time{});
    const auto milliseconds = std::chrono::round<std::chrono::milliseconds>(time).count();
    const std::time_t seconds = milliseconds / 1000;
    std::tm fields{};
    (wall_clock ? localtime_r : gmtime_r)(&seconds, &fields);

    // The leading space tells an empty result from one that does not fit.
    std::string text(max_bytes + 2, '\0');
    text.resize(std::strftime(text.data(), text.size(), (' ' + pattern).c_str(), &fields));
    if (text.empty())
        throw Error("the text is longer than {} bytes", max_bytes);

    // The name comes last, so that nothing in it is taken for a field.
    for (const auto& [field, value] :
         {std::pair<std::string_view, std::string>{"{frame}", std::to_string(stamp.index)},
          {"{ms}", fmt::format("{:03}", milliseconds % 1000)},
          {"{name}", name}})
        for (auto at = text.find(field); at != std::string::npos; at = text.find(field, at + value.size()))
            text.replace(at, field.size(), value);
    return text.substr(1);
}

} // namespace pixelmill
