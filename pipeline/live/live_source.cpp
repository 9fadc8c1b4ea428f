#include "live/live_source.hpp"

#include "av/input/coded_picture.hpp"
#include "av/input/live_input.hpp"
#include "core/error.hpp"
#include "core/machine.hpp"
#include "core/no_signal.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

using State = LiveSourceStatus::State;

constexpr Time placeholder_interval = std::chrono::milliseconds(200);
/// How long to wait for the first frame before showing "no signal". A working camera may need that long to
/// send a keyframe.
constexpr Time connect_grace = std::chrono::seconds(3);
/// Frames are at least this far apart, so that their timestamps still rise in a time base of milliseconds.
constexpr Time min_frame_step = std::chrono::milliseconds(1);

} // namespace

LiveSource::LiveSource(std::string name, Clock::time_point origin, Receiver receiver)
    : name_(std::move(name)), receiver_(std::move(receiver)), last_{.duration = from_seconds(1.0 / 30)},
      last_at_(origin) {}

void LiveSource::connect(InputOpener opener) {
    end_input();
    thread_ = std::jthread(
        [this, opener = std::move(opener)](const std::stop_token& stop) { keep_connected(opener, stop); });
}

void LiveSource::disconnect() {
    end_input();
    keep_frame_rate(false);
    placeholder_thread_ = {};
}

void LiveSource::end_input() {
    thread_ = {};
    const std::scoped_lock lock(mutex_);
    status_.state = State::connecting;
    status_.error.clear();
    connected_since_.reset();
    first_time_.reset();
}

void LiveSource::keep_frame_rate(bool keep) {
    const std::scoped_lock lock(mutex_);
    keeps_frame_rate_ = keep;
    if (!keep || placeholder_thread_.joinable())
        return;
    placeholder_thread_ = std::jthread([this](const std::stop_token& stop) {
        for (Clock::time_point due = Clock::now(); sleep_until(due, stop);) {
            send_placeholder(true);
            const std::scoped_lock timing(mutex_);
            due = std::max(due + time_between_placeholders(), Clock::now());
        }
    });
}

void LiveSource::keep_connected(const InputOpener& opener, const std::stop_token& stop) {
    for (Backoff backoff;;) {
        std::stop_source connection;
        const std::stop_callback forward(stop, [&] { connection.request_stop(); });
        std::unique_lock lock(mutex_);
        connection_ = connection;
        lock.unlock();

        std::optional<Clock::time_point> opened;
        std::string error;
        try {
            play_all(opener, opened, connection.get_token());
        } catch (const std::exception& thrown) {
            error = thrown.what();
        }
        if (stop.stop_requested())
            return;
        end_connection(false);

        lock.lock();
        error = connection.stop_requested() ? failure_ : error;
        connected_since_.reset();
        status_.state = State::down;
        if (std::exchange(status_.error, error) != error)
            spdlog::warn("{}: {}; trying again", name_, error);
        lock.unlock();
        if (!sleep_for(backoff.after(opened ? Clock::now() - *opened : Time{}), stop))
            return;
        lock.lock();
        ++status_.reconnects;
    }
}

void LiveSource::play_all(const InputOpener& opener, std::optional<Clock::time_point>& opened,
                          const std::stop_token& stop) {
    std::optional<Pacer> pacer;
    for (bool repeats = true; repeats && !stop.stop_requested();) {
        InputConnection connection = opener(stop);
        opened = opened.value_or(Clock::now());
        TimeShift shift{.fixed = connection.keeps_times, .seamless = pacer.has_value()};
        if (connection.keeps_times)
            shift.offset = Time{};
        pacer = pacer.value_or(Pacer(connection.pace));
        play(connection, *pacer, shift, stop);
        repeats = connection.at_end == InputConnection::AtEnd::repeat;
    }
    if (stop.stop_requested())
        return;
    end_connection(true);
    sleep_until(Clock::time_point::max(), stop); // Its packets may yet turn out not to decode.
}

void LiveSource::end_connection(bool last) {
    const std::scoped_lock sending(sending_);
    if (const std::scoped_lock lock(mutex_); last)
        status_.state = State::finished;
    receiver_.end(last);
}

void LiveSource::play(InputConnection& connection, Pacer& pacer, TimeShift shift,
                      const std::stop_token& stop) {
    const SourceInfo& info = connection.source->info();
    {
        const std::scoped_lock lock(mutex_);
        audio_ = connection.audio;
    }
    const bool starts_a_file = connection.pace == Pace::exact && !shift.seamless;
    std::int64_t sent = 0;
    std::optional<Time> previous;
    while (auto item = connection.source->read(stop)) {
        if (const auto* packet = std::get_if<PacketPtr>(&*item)) {
            const auto track = connection.audio();
            const std::scoped_lock sending(sending_);
            if (shift.offset && track)
                if (PacketPtr shifted = shifted_packet_of(*track, **packet, *shift.offset))
                    receiver_.take(std::move(shifted));
            continue;
        }

        auto& frame = std::get<Frame>(*item);
        FrameProperties& properties = frame.properties;
        if (info.frame_rate.num > 0)
            properties.duration = from_seconds(1 / info.frame_rate.value());
        const CodedPicture* coded = coded_picture_of(frame);
        if (coded && coded->lead_in) {
            publish_lead_in(std::move(frame), shift);
            continue;
        }
        Time step = previous ? properties.time - *previous : properties.duration;
        if (previous && pacer.is_clock_jump(step, Clock::now())) {
            shift = {};
            step = {};
        }
        previous = properties.time;
        // The first picture of a file must not wait for those that its decoder needs beforehand.
        if (coded && starts_a_file && sent++ <= coded->reordering)
            step = {};

        const auto due = pacer.due(step, Clock::now());
        if (due > Clock::now()) {
            if (!sleep_until(due, stop))
                return;
            properties.decoded_at = std::chrono::system_clock::now();
        }
        publish(std::move(frame), shift);
    }

    // Reconnect after a download that ended early. A local file that is cut short would only end there again.
    const auto cause = connection.source->broke_off();
    if (connection.at_end == InputConnection::AtEnd::reconnect || (cause && !is_local(info)))
        throw Error("{}", cause.value_or(info.name + ": the stream has ended"));
}

void LiveSource::publish(Frame frame, TimeShift& shift) {
    const std::scoped_lock sending(sending_);
    std::unique_lock lock(mutex_);
    FrameProperties& properties = frame.properties;
    late_at_ = Clock::now() + properties.duration + most_lateness;
    if (std::exchange(was_late_, false) && !shift.fixed)
        shift = {}; // The placeholders have taken the times that were next.
    choose_offset(shift, properties.time);
    if (!std::exchange(shift.seamless, true) && (status_.frames > 0 || shows_placeholder_))
        properties.after_break = true;
    properties.time = std::max(properties.time + *shift.offset, last_.time + min_frame_step);
    connected_since_ = connected_since_.value_or(properties.time);
    if (shift.fixed)
        first_time_ = properties.first_time;
    else if (const CodedPicture* coded = coded_picture_of(frame); !first_time_)
        first_time_ = properties.time + (coded ? coded->shown_after.value_or(Time{}) : Time{});
    properties.first_time = first_time_.value();
    last_ = properties;
    last_at_ = Clock::now();

    status_.decode_time += thread_time_spent();
    if (coded_picture_of(frame)) {
        frame.format = format_.value_or(frame.format);
    } else if (properties.placeholder) {
        status_.state = State::down;
        status_.error = "the stream that it reads has no signal";
        format_ = frame.format;
        shown_at_ = last_at_;
        shows_placeholder_ = true;
    } else {
        mark_live(frame.format);
        ++status_.frames;
    }
    lock.unlock();
    receiver_.take(frame);
}

void LiveSource::publish_lead_in(Frame frame, TimeShift& shift) {
    const std::scoped_lock sending(sending_);
    std::unique_lock lock(mutex_);
    frame.properties.time += choose_offset(shift, frame.properties.time);
    connected_since_ = connected_since_.value_or(frame.properties.time);
    lock.unlock();
    receiver_.take(frame);
}

Time LiveSource::choose_offset(TimeShift& shift, Time first) const {
    if (!shift.offset)
        shift.offset = (shift.seamless ? last_.time + last_.duration : time_now()) - first;
    return *shift.offset;
}

void LiveSource::note_decoded(const Decoded& decoded) {
    const std::scoped_lock lock(mutex_);
    status_.frames += decoded.frames;
    status_.decode_time += decoded.processor_time;
    if (connected_since_ && decoded.time >= *connected_since_)
        mark_live(decoded.format);
}

void LiveSource::mark_live(const VideoFormat& format) {
    const Size size = format.size;
    if (status_.state != State::finished && std::exchange(status_.state, State::live) != State::live)
        spdlog::info("{}: receiving {}x{}", name_, size.width, size.height);
    status_.error.clear();
    status_.size = size;
    format_ = format;
    shown_at_ = Clock::now();
    shows_placeholder_ = false;
}

void LiveSource::fail(Time time, const std::string& error) {
    std::unique_lock lock(mutex_);
    if (!connected_since_ || time < *connected_since_)
        return;
    failure_ = error;
    std::stop_source connection = connection_;
    lock.unlock();
    connection.request_stop();
}

bool LiveSource::is_late() const {
    return keeps_frame_rate_ && status_.state == State::live && Clock::now() > late_at_;
}

Time LiveSource::time_between_placeholders() const {
    constexpr Time shortest = std::chrono::milliseconds(10);
    return keeps_frame_rate_ ? std::clamp(last_.duration, shortest, placeholder_interval)
                             : placeholder_interval;
}

void LiveSource::send_placeholder_if_due() {
    send_placeholder(false);
}

void LiveSource::send_placeholder(bool at_frame_rate) {
    const auto is_due = [&] {
        const bool connecting = status_.state == State::connecting;
        // At the frame rate the caller sets the pace, and its jitter must not cost a placeholder.
        const Time pause = connecting && !shows_placeholder_ ? connect_grace
                           : keeps_frame_rate_               ? time_between_placeholders() / 2
                                                             : placeholder_interval;
        return at_frame_rate == keeps_frame_rate_ &&
               (connecting || status_.state == State::down || is_late()) && Clock::now() - shown_at_ >= pause;
    };
    if (const std::scoped_lock lock(mutex_); !is_due())
        return;
    const std::scoped_lock sending(sending_);
    std::unique_lock lock(mutex_);
    if (!is_due())
        return;
    was_late_ = was_late_ || is_late();
    last_ = {.time = std::max(time_now(), last_.time + min_frame_step),
             .duration = last_.duration,
             .decoded_at = std::chrono::system_clock::now(),
             .placeholder = true};
    last_.first_time = first_time_.value_or(last_.time);
    shown_at_ = last_at_ = Clock::now();
    shows_placeholder_ = true;
    const VideoFormat format = format_.value_or(guessed_camera_format());
    const FrameProperties properties = last_;
    lock.unlock();

    if (std::exchange(no_signal_format_, format) != format || !no_signal_)
        no_signal_ = no_signal_picture(format);
    no_signal_->properties = properties;
    receiver_.take(*no_signal_);
}

Time LiveSource::time() const {
    const std::scoped_lock lock(mutex_);
    return time_now();
}

LiveSourceStatus LiveSource::status() const {
    const std::scoped_lock lock(mutex_);
    return status_;
}

std::optional<VideoFormat> LiveSource::format() const {
    const std::scoped_lock lock(mutex_);
    return status_.state == State::live ? format_ : std::nullopt;
}

std::shared_ptr<const Track> LiveSource::audio() const {
    std::unique_lock lock(mutex_);
    const AudioTrackGetter audio = audio_;
    lock.unlock();
    return audio ? audio() : nullptr;
}

} // namespace pixelmill
