#include "daemon/workers/worker_input.hpp"

#include "live/input_connection.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

/// The supervisor paces the input. But after a short hold-up here several frames are waiting, and the chain
/// would drop some if it got them at once. So they leave this much faster than they play.
constexpr double catch_up_speed = 2;
/// After a longer hold-up, the delay matters more than those frames.
constexpr Time longest_catch_up = std::chrono::milliseconds(500);

} // namespace

WorkerInput::WorkerInput(Channel channel, InputOptions options, GenerationTable& generations,
                         Receiver receiver)
    : channel_(std::move(channel)), options_(std::move(options)), receiver_(std::move(receiver)),
      frames_(generations), thread_([this] { work(); }) {}

void WorkerInput::stop() {
    stopping_.request_stop();
    channel_.shut_down();
    thread_ = {};
}

void WorkerInput::work() {
    try {
        for (std::optional<message::ToInput> next;
             (next = channel_.receive<message::ToInput>()) && !stopping_.stop_requested();)
            std::visit([this](auto& content) { this->handle(content); }, *next);
    } catch (const std::exception& error) { // The supervisor starts another worker.
        spdlog::critical("a worker cannot take its input: {}", error.what());
        std::_Exit(1);
    }
    if (!stopping_.stop_requested())
        receiver_.fail({packet_time_, "the daemon has closed the connection"});
    decoder_.reset();
    options_.kept_decoder->decoder.reset();
}

void WorkerInput::handle(message::SharedFrame& shared) {
    Frame frame = frames_.take(std::move(shared));
    // The supervisor sends "no signal" until it has heard of the first decoded frame. Those pictures are left
    // out, but not the ones for a camera that is late.
    if (decoder_ && has_decoded_ && frame.properties.time - packet_time_ < most_lateness / 2)
        return;
    const bool recent = std::chrono::system_clock::now() - frame.properties.decoded_at < longest_catch_up;
    hand_on(std::move(frame), false, recent ? std::optional(catch_up_speed) : std::nullopt);
}

void WorkerInput::handle(const message::VideoPacket& packet) {
    if (packet.new_track)
        finish_decoder();
    else if (!decoder_)
        return;
    packet_time_ = packet.properties.time;
    failed_ = false;
    const auto send = [&] {
        if (packet.new_track)
            decoder_.emplace(*packet.new_track, options_);
        decoder_->send(packet.packet, packet.properties);
    };
    const bool recent = Clock::now() - packet.arrived_at < longest_catch_up;
    decode(send, recent ? std::optional(catch_up_speed) : std::nullopt);
}

void WorkerInput::handle(const message::EndOfInput& end) {
    finish_decoder();
    receiver_.end(end.last && !failed_);
}

void WorkerInput::finish_decoder() {
    if (decoder_)
        decode([this] { decoder_->send_end(); }, 1);
    decoder_.reset();
    has_decoded_ = false;
}

void WorkerInput::decode(const std::function<void()>& send, std::optional<double> speed) try {
    set_busy(true);
    send();
    while (auto frame = decoder_->receive()) {
        has_decoded_ = true;
        set_busy(false);
        hand_on(std::move(*frame), true, speed);
        set_busy(true);
    }
    set_busy(false);
} catch (const std::exception& error) {
    set_busy(false);
    decoder_.reset();
    failed_ = true;
    receiver_.fail({packet_time_, error.what()});
}

void WorkerInput::hand_on(Frame frame, bool decoded_here, std::optional<double> speed) {
    FrameProperties& properties = frame.properties;
    const Time step =
        std::min(properties.time - std::exchange(frame_time_, properties.time), properties.duration);
    if (speed && receiver_.wants(properties.time)) {
        if (const auto due = handed_on_at_ + std::chrono::round<Time>(step / *speed); due > Clock::now()) {
            sleep_until(due, stopping_.get_token());
            if (decoded_here)
                properties.decoded_at = std::chrono::system_clock::now();
        }
    }
    handed_on_at_ = Clock::now();
    receiver_.take(std::move(frame), decoded_here);
}

void WorkerInput::set_busy(bool busy) {
    const std::scoped_lock lock(mutex_);
    busy_ = busy ? std::optional(Call{Clock::now(), !has_decoded_}) : std::nullopt;
}

std::optional<WorkerInput::Call> WorkerInput::busy() const {
    const std::scoped_lock lock(mutex_);
    return busy_;
}

} // namespace pixelmill
