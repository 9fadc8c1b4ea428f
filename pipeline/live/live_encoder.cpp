#include "live/live_encoder.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {

LiveEncoder::LiveEncoder(std::string stream, EncodingSettings settings, AudioTrackGetter audio)
    : encoding_(std::move(settings), std::move(stream)), audio_(std::move(audio)),
      thread_([this] { work(); }) {}

LiveEncoder::~LiveEncoder() {
    items_.close();
}

void LiveEncoder::add(std::shared_ptr<PacketSink> packet_sink) {
    const std::scoped_lock lock(mutex_);
    packet_sinks_.push_back(std::move(packet_sink));
}

void LiveEncoder::remove(const std::shared_ptr<PacketSink>& packet_sink) {
    packet_sink->finish();
    const std::scoped_lock lock(mutex_);
    std::erase(packet_sinks_, packet_sink);
}

OutputStatus LiveEncoder::status_of(PacketSink& packet_sink) const {
    OutputStatus status = packet_sink.status();
    status.dropped += items_.dropped();
    const std::scoped_lock lock(mutex_);
    if (!error_.empty()) {
        status.working = false;
        status.error = error_;
    }
    return status;
}

VideoFormat LiveEncoder::accept(const VideoFormat& offered) try {
    return encoding_.accept(offered);
} catch (const std::exception& error) {
    // All outputs of a stream share one plan, so throwing here would stop them all. Only this encoder fails,
    // when it is opened.
    report(error.what());
    return offered;
}

void LiveEncoder::work() {
    std::unique_ptr<EncoderSession> session;
    Backoff backoff;
    Clock::time_point retry_at;
    for (bool more = true; more;) {
        const auto item = items_.pop();
        more = item.has_value();
        try {
            if (more && std::holds_alternative<Frame>(*item)) {
                if (Clock::now() >= retry_at)
                    encode_frame(std::get<Frame>(*item), session);
            } else if (session && more) {
                send(session->write_packet(std::get<PacketPtr>(*item)));
            } else if (session) {
                send(session->drain());
            }
        } catch (const std::exception& error) {
            report(error.what());
            session.reset();
            retry_at = Clock::now() + backoff.after(Clock::now() - retry_at);
        }
    }
    for (const auto& packet_sink : packet_sinks())
        packet_sink->finish();
}

void LiveEncoder::encode_frame(const Frame& frame, std::unique_ptr<EncoderSession>& session) {
    const PacketSink::Demand wanted = demand();
    in_demand_ = wanted != PacketSink::Demand::nothing;
    if (settings().holds_size)
        encoding_.hold(wanted == PacketSink::Demand::nothing ? std::nullopt : std::optional(frame.format));
    if (session && (wanted == PacketSink::Demand::nothing || !session->fits(frame)))
        send(std::exchange(session, nullptr)->drain());
    if (wanted == PacketSink::Demand::nothing)
        return;
    if (!session)
        session = std::make_unique<EncoderSession>(encoding_, frame, live_codec_threads());
    send(session->encode(frame, wanted == PacketSink::Demand::keyframe, audio_()));
    report({});
}

void LiveEncoder::send(const std::vector<LivePacket>& packets) const {
    for (const auto& packet_sink : packet_sinks())
        for (const LivePacket& packet : packets)
            packet_sink->send(packet);
}

std::vector<std::shared_ptr<PacketSink>> LiveEncoder::packet_sinks() const {
    const std::scoped_lock lock(mutex_);
    return packet_sinks_;
}

PacketSink::Demand LiveEncoder::demand() const {
    auto most = PacketSink::Demand::nothing;
    for (const auto& packet_sink : packet_sinks())
        most = std::max(most, packet_sink->demand());
    return most;
}

void LiveEncoder::report(const std::string& error) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(error_, error) != error && !error.empty())
        spdlog::error("{}: {}; trying again", encoding_.name(), error);
}

} // namespace pixelmill
