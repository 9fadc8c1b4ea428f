#include "av/wire_format.hpp"
#include "config/stream_table.hpp"
#include "core/box_list.hpp"
#include "daemon/http/api/call.hpp"
#include "filter/box_wait.hpp"

namespace pixelmill::api {
namespace {

PreviewOptions preview_options(const Call& call, StillKind kind) {
    return {.kind = kind, .width = call.number("width", 16, max_frame_side).value_or(max_frame_side)};
}

/// Once there is a frame later than `after`, answers with what `use` returns for it. At the deadline it takes
/// an earlier frame, if there is one. No thread waits meanwhile.
struct WhenFrameArrives {
    std::shared_ptr<const LatestFrame> latest;
    std::function<HttpResponse(const Frame&)> use;
    Time after = Time::min();
    Clock::time_point deadline = Clock::now() + std::chrono::seconds(5);

    HttpResponse operator()() const {
        const auto [frame, finished, changed] = latest->state();
        const bool late = Clock::now() >= deadline;
        if (frame && (frame->properties.time > after || (late && !finished)))
            return use(*frame);
        if (finished || late)
            return http_error(503, "the stream has no picture at the moment");
        return {.more = HttpContinuation{.time = deadline, .sooner = changed, .next = *this}};
    }
};

HttpResponse still_response(const Frame& frame, StillKind kind, std::string bytes) {
    return {.headers = {{"content-type", kind == StillKind::jpeg ? "image/jpeg" : "image/png"},
                        {"pixelmill-placeholder", frame.properties.placeholder ? "true" : "false"}},
            .body = std::move(bytes)};
}

HttpResponse snapshot(const Call& call, StillKind kind) {
    const auto stream = call.supervisor().find(call.name());
    if (const auto count = call.number("filters", 0, max_filters)) {
        if (call.access != Access::control) // A crop, too, may hide something.
            return http_error(403, "this token sees only the finished picture");
        const Frame frame = stream->picture_after(*count, preview_options(call, kind));
        return still_response(frame, kind, encode_still(frame, kind));
    }
    const auto preview = stream->preview(preview_options(call, kind));
    return WhenFrameArrives{
        preview, [=](const Frame& frame) { return still_response(frame, kind, preview->encode(frame)); }}();
}

/// The parts from the first frame later than `after`. A slow client gets the latest frame whenever it is
/// ready.
HttpResponse mjpeg_parts(const std::shared_ptr<Preview>& preview, Time interval, Time after) {
    const Clock::time_point next_due = Clock::now() + interval;
    const auto send = [=](const Frame& frame) -> HttpResponse {
        const std::string jpeg = preview->encode(frame);
        return {.body = fmt::format("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n{}\r\n",
                                    jpeg.size(), jpeg),
                .more = HttpContinuation{
                    .time = next_due,
                    .next = std::bind_front(mjpeg_parts, preview, interval, frame.properties.time)}};
    };
    return WhenFrameArrives{preview, send, after}();
}

} // namespace

HttpResponse get_jpeg(const Call& call) {
    return snapshot(call, StillKind::jpeg);
}

HttpResponse get_png(const Call& call) {
    return snapshot(call, StillKind::png);
}

HttpResponse get_mjpeg(const Call& call) {
    const Time interval = from_seconds(1.0 / call.number("fps", 1, 1000).value_or(1000));
    auto preview = call.supervisor().find(call.name())->preview(preview_options(call, StillKind::jpeg));
    return {.headers = {{"content-type", "multipart/x-mixed-replace; boundary=frame"}},
            .more = HttpContinuation{
                .next = std::bind_front(mjpeg_parts, std::move(preview), interval, Time::min())}};
}

HttpResponse get_results(const Call& call) {
    const auto answer = [](const Frame& frame) -> HttpResponse {
        if (frame.properties.placeholder)
            return http_error(503, "the stream has no signal, and so no results");
        return {.headers = {{"content-type", "application/json"}}, .body = wire::results_json(frame) + "\n"};
    };
    return WhenFrameArrives{call.supervisor().find(call.name())->results(), answer}();
}

HttpResponse post_boxes(const Call& call) {
    const auto stream = call.supervisor().find(call.name());
    BoxLine line = BoxLine::parse(call.request.body);
    if (!line.time)
        throw UsageError("posted boxes need their frame's pts");
    if (!box_wait_of(stream->loaded()->chain))
        throw Error("{} has no filter `mask boxes=posted`", call.name());
    stream->post_boxes(*line.time, std::move(line.boxes));
    return {.status = 204};
}

} // namespace pixelmill::api
