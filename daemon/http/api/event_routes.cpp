#include "core/text.hpp"
#include "daemon/http/api/call.hpp"
#include "daemon/http/file_response.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace pixelmill::api {
namespace {

/// Every whole number up to this is exact as a double, and so in JavaScript.
constexpr std::int64_t highest_event_number = std::int64_t{1} << 53;

std::int64_t event_number(std::string_view name, std::string_view text) {
    const double number = parse_number(text).value_or(NAN);
    if (!(number >= 0 && number <= highest_event_number) || number != std::floor(number))
        throw UsageError("{} must be a whole number", name);
    return static_cast<std::int64_t>(number);
}

/// Says which streams' events a request asks for and may see. It can outlast the request's Call.
struct StreamSelection {
    const Supervisor* supervisor;
    Access access;
    std::string only; ///< Empty for all.

    explicit StreamSelection(const Call& call)
        : supervisor(&call.supervisor()), access(call.access),
          only(call.query.contains("stream") ? call.query.at("stream") : "") {}

    [[nodiscard]] bool includes(const std::string& stream) const {
        return (only.empty() || stream == only) && may_see(*supervisor, access, stream);
    }
};

/// The server-sent events after the one with this number. While there are none, a comment now and then keeps
/// proxies from closing the connection, and finds out whether the client has gone.
HttpResponse events_after(const EventFeed* feed, const StreamSelection& streams, std::int64_t number) {
    const EventFeed::News news = feed->after(number);
    std::string body = news.messages.empty() ? ":\n\n" : "";
    for (const EventMessage& message : news.messages)
        if (streams.includes(message.stream))
            body += fmt::format("id: {}\ndata: {}\n\n", message.number, message.json);
    return {.body = std::move(body),
            .more = HttpContinuation{.time = Clock::now() + std::chrono::seconds(5),
                                     .sooner = news.changed,
                                     .next = std::bind_front(events_after, feed, streams, news.last_number)}};
}

/// An earlier picture may show what a newer mask hides, or be from while the stream was hidden. Only the
/// controlling token, which could take that mask away, gets to see it.
bool may_see_pictures(const Call& call, const Event& event) {
    return call.access == Access::control ||
           std::ranges::includes(event.masks, call.supervisor().masks_of(event.stream));
}

nlohmann::json describe_stored_event(const Call& call, Event event) {
    if (!may_see_pictures(call, event)) {
        event.picture = Event::Picture::none;
        event.clips.clear();
    }
    return describe_event(event,
                          "?ticket=" + call.daemon.tokens().ticket(call.access, std::to_string(event.id)));
}

Event requested_event(const Call& call) {
    const EventId id = event_number("id", call.path.at("id"));
    std::optional<Event> event = call.daemon.events().store().find(id);
    if (!event || !may_see(call.supervisor(), call.access, event->stream))
        throw NotFound("there is no event {}", id);
    return std::move(*event);
}

HttpResponse recorded_before_mask() {
    return http_error(403, "this event is from before one of the stream's masks, or from while it was "
                           "hidden, and this token can only look");
}

/// A client that hears of an event may ask for its picture before that has been taken.
HttpResponse event_picture(const Call& call, Clock::time_point deadline) {
    const Event event = requested_event(call);
    if (event.picture == Event::Picture::none)
        return http_error(404, "the event has no picture");
    if (!may_see_pictures(call, event))
        return recorded_before_mask();
    if (event.picture == Event::Picture::stored)
        return file_response(call.request, call.daemon.events().store().picture_file(event.id), "image/jpeg");
    if (Clock::now() > deadline)
        return http_error(503, "the event has no picture yet");
    return {.more = HttpContinuation{.time = Clock::now() + std::chrono::milliseconds(20),
                                     .next = std::bind_front(event_picture, call, deadline)}};
}

std::string clip_type(const std::filesystem::path& file) {
    static const Options types{{".mp4", "video/mp4"},        {".mov", "video/quicktime"},
                               {".mkv", "video/x-matroska"}, {".webm", "video/webm"},
                               {".ts", "video/mp2t"},        {".flv", "video/x-flv"}};
    const auto found = types.find(lower_case(file.extension().native()));
    return found == types.end() ? "application/octet-stream" : found->second;
}

} // namespace

HttpResponse get_events(const Call& call) {
    const EventFeed& feed = call.daemon.events().feed();
    const HttpHeaders& headers = call.request.headers;
    const std::int64_t number = headers.contains("last-event-id")
                                    ? event_number("Last-Event-ID", headers.at("last-event-id"))
                                    : highest_event_number;
    HttpResponse response = events_after(&feed, StreamSelection(call), number);
    response.headers = {{"content-type", "text/event-stream"}, {"x-accel-buffering", "no"}};
    return response;
}

HttpResponse get_stored_events(const Call& call) {
    const StreamSelection streams(call);
    const EventId before = call.query.contains("before") ? event_number("before", call.query.at("before"))
                                                         : highest_event_number;
    auto list = nlohmann::json::array();
    for (Event& event : call.daemon.events().store().list(
             before, call.number("limit", 1, 1000).value_or(100),
             [&](const Event& stored) { return streams.includes(stored.stream); }))
        list.push_back(describe_stored_event(call, std::move(event)));
    return json_response(list);
}

HttpResponse get_stored_event(const Call& call) {
    return json_response(describe_stored_event(call, requested_event(call)));
}

HttpResponse get_event_picture(const Call& call) {
    return event_picture(call, Clock::now() + std::chrono::seconds(5));
}

HttpResponse get_event_clip(const Call& call) {
    const Event event = requested_event(call);
    const auto clip = std::ranges::find(event.clips, call.number("index", 0, 1'000'000'000), &Clip::number);
    if (clip == event.clips.end())
        throw NotFound("event {} has no clip {}", event.id, call.path.at("index"));
    if (!may_see_pictures(call, event))
        return recorded_before_mask();
    return file_response(call.request, clip->file, clip_type(clip->file));
}

} // namespace pixelmill::api
