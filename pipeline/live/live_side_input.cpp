#include "live/live_side_input.hpp"

#include "core/error.hpp"
#include "core/no_signal.hpp"
#include "stream/side_file.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

/// After a change to another stream's chain, its last frame from before stays while it is this young, so that
/// the change does not flash "no signal". The frames that are made from it are outdated too, so they reach
/// only those readers that have been shown it already.
constexpr Time outdated_grace = std::chrono::milliseconds(100);
/// Without a frame for this long, the connection is made again.
constexpr Time side_timeout = std::chrono::seconds(5);

} // namespace

LiveSideInput::LiveSideInput(std::string name, InputOpener opener, std::optional<Frame> first)
    : latest_(std::move(first)), format_(latest_ ? latest_->format : guessed_camera_format()),
      thread_([this, name = std::move(name), opener = std::move(opener)](const std::stop_token& stop) {
          keep_connected(name, opener, stop);
      }) {}

void LiveSideInput::keep_connected(const std::string& name, const InputOpener& opener,
                                   const std::stop_token& stop) {
    Backoff backoff;
    std::string logged;
    while (!stop.stop_requested()) {
        const auto started = Clock::now();
        try {
            InputConnection connection = opener(stop);
            play(connection, stop);
            logged.clear();
            const auto cause = connection.source->broke_off();
            if (cause || connection.at_end == InputConnection::AtEnd::reconnect)
                throw Error("{}", cause.value_or("the stream has ended"));
            if (connection.at_end == InputConnection::AtEnd::finish) {
                const std::scoped_lock lock(mutex_);
                finished_ = true;
                return;
            }
        } catch (const std::exception& error) {
            if (!stop.stop_requested() && std::exchange(logged, error.what()) != error.what())
                spdlog::warn("{}: {}; trying again", name, error.what());
            mark_down();
            sleep_for(backoff.after(Clock::now() - started), stop);
        }
    }
}

void LiveSideInput::play(InputConnection& connection, const std::stop_token& stop) {
    Pacer pacer(connection.pace);
    std::optional<Time> previous;
    while (std::optional<Frame> frame = next_frame_of(*connection.source, stop)) {
        const Time time = frame->properties.time;
        const Time step = time - std::exchange(previous, time).value_or(time);
        const bool jumped = step > Time{} && pacer.is_clock_jump(step, Clock::now());
        if (!sleep_until(pacer.due(jumped ? Time{} : step, Clock::now()), stop))
            return;
        const std::scoped_lock lock(mutex_);
        if (std::exchange(format_, frame->format) != frame->format)
            no_signal_.reset();
        latest_ = std::move(frame);
        arrived_ = Clock::now();
    }
    if (connection.at_end == InputConnection::AtEnd::repeat) // The last frame gets its time too.
        sleep_for(from_seconds(1 / connection.source->info().frame_rate.value()), stop);
}

void LiveSideInput::mark_down() {
    const std::scoped_lock lock(mutex_);
    latest_.reset();
}

bool LiveSideInput::has_current_frame() const {
    if (!latest_)
        return false;
    const Time age = Clock::now() - arrived_;
    if (latest_->side_data.generation.outdated())
        return age < outdated_grace;
    return finished_ || age < latest_->properties.duration + most_lateness;
}

VideoFormat LiveSideInput::format() const {
    const std::scoped_lock lock(mutex_);
    return latest_ || !no_signal_ ? format_ : no_signal_->format;
}

Frame LiveSideInput::frame_at(Time /*time*/, const std::stop_token& /*stop*/) {
    const std::scoped_lock lock(mutex_);
    if (has_current_frame())
        return *latest_;
    latest_.reset();
    if (!no_signal_)
        no_signal_ = no_signal_picture(format_);
    return *no_signal_;
}

InputOpener side_url_opener(InputOptions input, bool loop) {
    input.decoder_threads = std::min(input.decoder_threads, live_codec_threads());
    input.kept_decoder = std::make_shared<KeptDecoder>();
    return std::bind_front(
        open_connection, ConnectionOptions{.input = std::move(input), .timeout = side_timeout, .loop = loop});
}

} // namespace pixelmill
