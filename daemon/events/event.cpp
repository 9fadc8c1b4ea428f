#include "daemon/events/event.hpp"

#include "core/error.hpp"

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

namespace pixelmill {
namespace {

std::int64_t unix_milliseconds(Date date) {
    return std::chrono::floor<std::chrono::milliseconds>(date.time_since_epoch()).count();
}

Date stored_date(const nlohmann::json& milliseconds) {
    return Date(std::chrono::milliseconds(milliseconds.get<std::int64_t>()));
}

/// RFC 3339, in UTC.
std::string date_text(Date date) {
    const std::int64_t milliseconds = unix_milliseconds(date);
    return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::time_t{milliseconds / 1000}), milliseconds % 1000);
}

} // namespace

nlohmann::json describe_event(const Event& event, std::string_view query) {
    const std::string route = fmt::format("/api/stored-events/{}", event.id);
    nlohmann::json description{{"id", event.id},
                               {"stream", event.stream},
                               {"result", event.result},
                               {"active", !event.end},
                               {"start", date_text(event.start)},
                               {"end", nullptr},
                               {"peak", event.peak},
                               {"picture", nullptr},
                               {"clips", nlohmann::json::array()}};
    if (event.end)
        description["end"] = date_text(*event.end);
    if (event.picture != Event::Picture::none)
        description["picture"] = fmt::format("{}/picture.jpg{}", route, query);
    for (const Clip& clip : event.clips)
        description["clips"].push_back({{"url", fmt::format("{}/clips/{}{}", route, clip.number, query)},
                                        {"file", clip.file.native()},
                                        {"start", date_text(clip.start)}});
    return description;
}

nlohmann::json write_event(const Event& event) {
    nlohmann::json stored{{"id", event.id},
                          {"stream", event.stream},
                          {"result", event.result},
                          {"start", unix_milliseconds(event.start)},
                          {"peak", event.peak},
                          {"masks", event.masks},
                          {"clips", nlohmann::json::array()}};
    if (event.end)
        stored["end"] = unix_milliseconds(*event.end);
    for (const Clip& clip : event.clips)
        stored["clips"].push_back({{"number", clip.number},
                                   {"file", clip.file.native()},
                                   {"root", clip.root.native()},
                                   {"start", unix_milliseconds(clip.start)}});
    return stored;
}

Event read_event(const nlohmann::json& stored) try {
    Event event{.id = stored.at("id").get<EventId>(),
                .stream = stored.at("stream").get<std::string>(),
                .result = stored.at("result").get<std::string>(),
                .start = stored_date(stored.at("start")),
                .peak = stored.at("peak").get<double>(),
                .masks = stored.at("masks").get<MaskSet>()};
    if (stored.contains("end"))
        event.end = stored_date(stored["end"]);
    for (const nlohmann::json& clip : stored.at("clips"))
        event.clips.push_back({.number = clip.at("number").get<int>(),
                               .file = clip.at("file").get<std::string>(),
                               .root = clip.at("root").get<std::string>(),
                               .start = stored_date(clip.at("start"))});
    return event;
} catch (const nlohmann::json::exception& error) {
    throw Error("{}", error.what());
}

} // namespace pixelmill
