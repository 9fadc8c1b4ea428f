#include "config/stream_table.hpp"
#include "daemon/api/call.hpp"

namespace pixelmill::api {
namespace {

PreviewWish wish_of(const Call& call, StillKind kind) {
    return {.kind = kind, .width = call.number("width", 16, max_frame_side).value_or(max_frame_side)};
}

HttpResponse snapshot(const Call& call, StillKind kind) {
    const auto stream = call.supervisor().find(call.name());
    const auto count = call.number("filters", 0, max_filters);
    if (count && call.access != Access::control) // A crop, too, may hide something.
        return http_error(403, "this token sees only the finished picture");
    const std::optional<Frame> frame = count
                                           ? stream->picture_after(*count, wish_of(call, kind))
                                           : stream->preview(wish_of(call, kind))->latest(call.request.stop);
    if (!frame)
        return http_error(503, call.name() + " has no picture at the moment");
    return {.headers = {{"content-type", kind == StillKind::jpeg ? "image/jpeg" : "image/png"},
                        {"pixelmill-placeholder", frame->stamp.placeholder ? "true" : "false"}},
            .body = encode_still(*frame, kind)};
}

/// A client that is slow gets the latest frame whenever it is ready for one.
class MjpegParts {
public:
    MjpegParts(std::shared_ptr<Preview> preview, Time interval, std::stop_token stop)
        : preview_(std::move(preview)), interval_(interval), stop_(std::move(stop)) {}

    std::optional<std::string> operator()() try {
        sleep_until(due_, stop_);
        due_ = Clock::now() + interval_;
        const auto frame = preview_->latest(stop_, shown_);
        if (!frame)
            return std::nullopt;
        shown_ = frame->stamp.time;
        const std::string jpeg = encode_still(*frame, StillKind::jpeg);
        return fmt::format("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n{}\r\n",
                           jpeg.size(), jpeg);
    } catch (const std::exception&) { // The status has been sent, so all that is left is to hang up.
        return std::nullopt;
    }

private:
    std::shared_ptr<Preview> preview_;
    Time interval_;
    std::stop_token stop_;
    Clock::time_point due_;
    Time shown_ = Time::min();
};

} // namespace

HttpResponse get_jpeg(const Call& call) {
    return snapshot(call, StillKind::jpeg);
}

HttpResponse get_png(const Call& call) {
    return snapshot(call, StillKind::png);
}

HttpResponse get_mjpeg(const Call& call) {
    const Time interval = from_seconds(1.0 / call.number("fps", 1, 1000).value_or(1000));
    auto preview = call.supervisor().find(call.name())->preview(wish_of(call, StillKind::jpeg));
    return {.headers = {{"content-type", "multipart/x-mixed-replace; boundary=frame"}},
            .more = MjpegParts(std::move(preview), interval, call.request.stop)};
}

} // namespace pixelmill::api
