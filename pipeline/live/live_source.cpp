#include "live/live_source.hpp"

#include "av/input/live_input.hpp"
#include "core/error.hpp"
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

/// The processor time that this thread has used since the last call.
Time thread_time_spent() {
    thread_local Time counted{};
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    const Time total = std::chrono::seconds(now.tv_sec) + Time(now.tv_nsec);
    return total - std::exchange(counted, total);
}

} // namespace

LiveSource::LiveSource(std::string name)
    : info_{.name = std::move(name), .frame_rate = {30, 1}, .time_base = {1, 1'000'000'000}, .live = true},
      latest_{.format = guessed_camera_format()}, last_{.duration =
                                                            from_seconds(1 / info_.frame_rate.value())} {}

void LiveSource::connect(InputOpener opener) {
    disconnect();
    while (backlog_.try_pop()) {
    }
    thread_ = std::jthread(
        [this, opener = std::move(opener)](const std::stop_token& stop) { keep_connected(opener, stop); });
}

void LiveSource::disconnect() {
    thread_ = {};
    const std::scoped_lock lock(mutex_);
    status_.state = State::connecting;
    status_.error.clear();
}

void LiveSource::keep_connected(const InputOpener& opener, const std::stop_token& stop) {
    Backoff backoff;
    std::optional<Pacer> pacer; // Kept only while a file repeats.
    while (!stop.stop_requested()) {
        std::optional<Clock::time_point> opened;
        try {
            InputConnection connection = opener(stop);
            opened = Clock::now();
            const TimeShift shift{.seamless = pacer.has_value()};
            pacer = pacer.value_or(Pacer(connection.pace));
            play(connection, *pacer, shift, stop);
            if (connection.at_end == InputConnection::AtEnd::finish && !stop.stop_requested()) {
                const std::scoped_lock lock(sending_, mutex_);
                status_.state = State::finished;
                if (receiver_)
                    receiver_(std::nullopt);
                return;
            }
        } catch (const std::exception& error) {
            if (stop.stop_requested())
                return;
            mark_down(error.what());
            pacer.reset();
            sleep_for(backoff.after(opened ? Clock::now() - *opened : Time{}), stop);
            const std::scoped_lock lock(mutex_);
            ++status_.reconnects;
        }
    }
}

void LiveSource::play(InputConnection& connection, Pacer& pacer, TimeShift shift,
                      const std::stop_token& stop) {
    const SourceInfo& info = connection.source->info();
    {
        const std::scoped_lock lock(mutex_);
        audio_ = connection.audio;
    }
    std::optional<Time> previous;
    while (auto item = connection.source->read(stop)) {
        if (const auto* packet = std::get_if<PacketPtr>(&*item)) {
            const auto track = connection.audio();
            const std::scoped_lock sending(sending_);
            if (shift.offset && track)
                if (PacketPtr shifted = shifted_packet_of(*track, **packet, *shift.offset))
                    send(std::move(shifted));
            continue;
        }

        auto& frame = std::get<Frame>(*item);
        FrameProperties& properties = frame.properties;
        if (info.frame_rate.num > 0)
            properties.duration = from_seconds(1 / info.frame_rate.value());
        Time step = previous ? properties.time - *previous : properties.duration;
        if (previous && pacer.is_clock_jump(step, Clock::now())) {
            shift = {};
            step = {};
        }
        previous = properties.time;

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
    if (!shift.offset) {
        shift.offset = (shift.seamless ? last_.time + last_.duration : time_now()) - properties.time;
        properties.after_break = !shift.seamless && (status_.frames > 0 || last_.placeholder);
    }
    properties.time = std::max(properties.time + *shift.offset, last_.time + min_frame_step);

    if (properties.placeholder) {
        status_.state = State::down;
        status_.error = "the stream that it reads has no signal";
    } else {
        if (std::exchange(status_.state, State::live) != State::live)
            spdlog::info("{}: receiving {}x{}", info_.name, frame.format.size.width,
                         frame.format.size.height);
        status_.error.clear();
        status_.size = frame.format.size;
        ++status_.frames;
        status_.decode_time += thread_time_spent();
    }
    latest_ = frame;
    last_ = properties;
    last_at_ = Clock::now();
    lock.unlock();
    send(std::move(frame));
}

void LiveSource::mark_down(const std::string& error) {
    const std::scoped_lock lock(mutex_);
    status_.state = State::down;
    if (std::exchange(status_.error, error) != error)
        spdlog::warn("{}: {}; trying again", info_.name, error);
}

void LiveSource::set_receiver(Receiver receiver, bool muted) {
    const std::scoped_lock sending(sending_);
    receiver_ = std::move(receiver);
    muted_ = muted;
    if (!receiver_)
        return;
    while (auto item = backlog_.try_pop())
        send(std::move(*item));
    if (status().state == State::finished)
        receiver_(std::nullopt);
}

void LiveSource::send(Source::Item item) {
    const Frame* frame = std::get_if<Frame>(&item);
    if (!receiver_ && frame)
        backlog_.push(std::move(item));
    else if (!receiver_)
        backlog_.push_side_item(std::move(item));
    else if (!muted_)
        receiver_(std::move(item));
    else if (frame)
        receiver_(placeholder(*frame));
}

void LiveSource::send_placeholder_if_due() {
    const std::scoped_lock sending(sending_);
    std::unique_lock lock(mutex_);
    const bool connecting = status_.state == State::connecting;
    const Time pause = connecting && !last_.placeholder ? connect_grace : placeholder_interval;
    if ((!connecting && status_.state != State::down) || Clock::now() - last_at_ < pause)
        return;
    last_ = {.time = std::max(time_now(), last_.time + min_frame_step),
             .duration = last_.duration,
             .decoded_at = std::chrono::system_clock::now(),
             .placeholder = true};
    last_at_ = Clock::now();
    lock.unlock();
    send(placeholder({.properties = last_}));
}

Frame LiveSource::placeholder(const Frame& replaced) {
    if (std::exchange(no_signal_format_, latest_.format) != latest_.format || !no_signal_)
        no_signal_ = no_signal_picture(no_signal_format_);
    no_signal_->properties = replaced.properties;
    no_signal_->properties.placeholder = true;
    no_signal_->side_data = replaced.side_data;
    return *no_signal_;
}

Time LiveSource::time_now() const {
    return last_.time + (Clock::now() - last_at_);
}

LiveSourceStatus LiveSource::status() const {
    const std::scoped_lock lock(mutex_);
    LiveSourceStatus status = status_;
    status.dropped = backlog_.dropped();
    return status;
}

std::optional<Frame> LiveSource::latest() const {
    const std::scoped_lock lock(mutex_);
    return status_.state == State::live ? std::optional(latest_) : std::nullopt;
}

std::shared_ptr<const Track> LiveSource::audio() const {
    std::unique_lock lock(mutex_);
    const AudioTrackGetter audio = audio_;
    lock.unlock();
    return audio ? audio() : nullptr;
}

} // namespace pixelmill
