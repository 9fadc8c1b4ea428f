#include "live/input_connection.hpp"

#include "av/input/live_input.hpp"
#include "core/error.hpp"
#include "core/machine.hpp"

namespace pixelmill {
namespace {

constexpr Time first_frame_timeout = std::chrono::seconds(20);
/// Cameras that save bandwidth on a still scene send a keyframe as seldom as once a minute.
constexpr Time keyframe_timeout = std::chrono::minutes(2);

/// Turns a URL that gives a single picture into a live source, by fetching it again and again: at `rate`, or
/// else once a second. `first` is that URL, already open. A fetch that fails makes `read` throw Error.
class PolledPicture final : public Source {
public:
    PolledPicture(std::unique_ptr<Source> first, InputOptions input, PollRate rate)
        : info_{.name = first->info().name, .live = true}, input_(std::move(input)), rate_(std::move(rate)),
          first_(std::move(first)) {
        // The longer timeouts are for the first connection. Each later fetch gets the timeout of one frame.
        input_.first_frame_timeout = input_.frame_timeout;
        input_.keyframe_timeout = {};
        if (input_.format.empty())
            input_.format = "image2pipe";
    }

    [[nodiscard]] const SourceInfo& info() const override { return info_; }

    std::optional<Item> read(const std::stop_token& stop) override {
        if (!first_ && !wait_for_next_fetch(stop))
            return std::nullopt;
        const std::unique_ptr<Source> fetched = first_ ? std::move(first_) : open_input(input_, stop);
        if (!fetched->info().snapshot) // It was a video stream that ended after one frame.
            throw Error("{} no longer gives a single picture", info_.name);
        std::optional<Item> item = fetched->read(stop);
        if (Frame* frame = item ? std::get_if<Frame>(&*item) : nullptr) {
            // Use the planned time, which has no jitter, so that the stream's `fps` limit drops no picture.
            frame->properties.time = planned_.time_since_epoch();
            frame->properties.duration = interval();
        }
        return item;
    }

private:
    [[nodiscard]] Time interval() const {
        const double rate = rate_ ? rate_->load() : 0;
        return from_seconds(rate > 0 ? 1 / rate : 1);
    }

    /// Returns false after `stop`. Fetches that were missed because the camera was slow are skipped.
    bool wait_for_next_fetch(const std::stop_token& stop) {
        constexpr Time rate_check = std::chrono::milliseconds(250);
        while (Clock::now() < planned_ + interval())
            if (!sleep_until(std::min(planned_ + interval(), Clock::now() + rate_check), stop))
                return false;
        const Time step = interval();
        planned_ += step * std::max<std::int64_t>(1, (Clock::now() - planned_) / step);
        return true;
    }

    const SourceInfo info_;
    InputOptions input_;
    const PollRate rate_;
    std::unique_ptr<Source> first_;
    Clock::time_point planned_ = Clock::now(); ///< Of the latest fetch.
};

} // namespace

InputConnection open_connection(ConnectionOptions options, const std::stop_token& stop) {
    InputOptions& input = options.input;
    const bool hls = input.format == "hls" || input.location.find(".m3u8") != std::string::npos;
    if (input.location.starts_with("test:"))
        input.options.try_emplace("duration", "inf");
    input.frame_timeout =
        std::max(options.timeout, hls ? 3 * hls_segment_length(input, first_frame_timeout, stop) : Time{});
    input.first_frame_timeout = std::max(first_frame_timeout, *input.frame_timeout);
    input.keyframe_timeout = keyframe_timeout;

    InputConnection connection{.source = open_input(input, stop)};
    const SourceInfo& info = connection.source->info();
    connection.audio = [track = first_audio_track(info)] { return track; };
    if (info.snapshot) {
        connection.source = std::make_unique<PolledPicture>(std::move(connection.source), std::move(input),
                                                            std::move(options.poll_rate));
        connection.pace = Pace::immediate;
    } else if (!info.live) {
        connection.pace = Pace::exact;
        connection.at_end = options.loop ? InputConnection::AtEnd::repeat : InputConnection::AtEnd::finish;
    } else if (hls) {
        connection.pace = Pace::segments;
    }
    return connection;
}

int live_codec_threads() {
    return std::min(usable_cores(), 4);
}

} // namespace pixelmill
