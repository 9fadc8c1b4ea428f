#include "live/live_encoder.hpp"

#include "av/output/live_muxer.hpp"
#include "av/output/video_encoder.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

double rate_of(const Frame& frame) {
    return 1 / std::clamp(to_seconds(frame.properties.duration), 0.001, 1000.0);
}

} // namespace

/// An open encoder. It is closed when the format changes, or when no sink wants packets.
class LiveEncoder::Session {
public:
    Session(const LiveEncoder& owner, const Frame& first)
        : owner_(owner), format_(first.format), rate_(rate_of(first)),
          encoder_(owner.encoding_.tuned_for(format_.size, rate_), format_,
                   {.output = owner.stream_,
                    .frame_rate = to_rational(av_d2q(rate_, 240'000)),
                    .threads = live_codec_threads()}),
          tracks_(
              std::make_shared<LiveTracks>(LiveTracks{.video = std::make_shared<Track>(encoder_.track())})) {}

    [[nodiscard]] bool fits(const Frame& frame) const {
        const bool same_rate = std::abs(rate_of(frame) / rate_ - 1) < 0.25;
        return frame.format == format_ && (same_rate || owner_.encoding_.holds_size);
    }

    void encode(const Frame& frame, bool keyframe) {
        if (auto audio = owner_.audio_(); !interchangeable(audio.get(), tracks_->sound.get())) {
            tracks_ = std::make_shared<LiveTracks>(LiveTracks{tracks_->video, std::move(audio)});
            keyframe = true;
        }
        // Space keyframes by time, not by frame count, since cameras lower their frame rate in the dark.
        keyframe |= frame.properties.time + frame.properties.duration / 2 >= keyframe_due_ &&
                    !owner_.encoding_.options.contains("g");
        if (keyframe)
            keyframe_due_ = frame.properties.time + live_keyframe_interval;
        if (generations_.empty() || generations_.back().second != frame.side_data.generation)
            generations_.emplace_back(frame.properties.time, frame.side_data.generation);
        send(encoder_.encode(frame,
                             keyframe ? VideoEncoder::Keyframe::now : VideoEncoder::Keyframe::when_due));
    }

    void carry(const PacketPtr& packet) const {
        if (tracks_->sound)
            send(LivePacket::Kind::sound, packet);
    }

    void drain() { send(encoder_.drain()); }

private:
    void send(Packets packets) {
        for (OwnedPacket& data : packets) {
            // An encoder may hold frames back, so a packet can be older than the latest frame.
            const bool keyframe = (data->flags & AV_PKT_FLAG_KEY) != 0;
            while (generations_.size() > 1 && to_ticks(generations_[1].first, data->time_base) <= data->pts)
                generations_.pop_front();
            send(keyframe ? LivePacket::Kind::keyframe : LivePacket::Kind::frame,
                 std::make_shared<Packet>(Packet{std::move(data)}), generations_.front().second);
        }
    }

    void send(LivePacket::Kind kind, const PacketPtr& packet, const Generation& generation = {}) const {
        const AVPacket& data = *packet->data;
        const LivePacket live{kind,
                              to_time(data.dts, data.time_base),
                              static_cast<std::size_t>(data.size),
                              packet,
                              tracks_,
                              generation};
        for (const auto& packet_sink : owner_.packet_sinks())
            packet_sink->send(live);
    }

    const LiveEncoder& owner_;
    const VideoFormat format_;
    const double rate_;
    VideoEncoder encoder_;
    std::shared_ptr<const LiveTracks> tracks_;
    Time keyframe_due_ = Time::min();
    std::deque<std::pair<Time, Generation>> generations_; ///< The generations of the frames inside the
                                                          ///< encoder, each with the time of its first frame.
};

LiveEncoder::LiveEncoder(std::string stream, LiveEncoding encoding, AudioTrackGetter audio)
    : stream_(std::move(stream)), encoding_(std::move(encoding)), audio_(std::move(audio)),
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
    const std::scoped_lock lock(mutex_);
    return fixed_format_ ? *fixed_format_ : encoding_.fit(offered);
} catch (const std::exception& error) {
    // All outputs of a stream share one plan, so throwing here would stop them all. Only this encoder fails,
    // when it is opened.
    report(error.what());
    return offered;
}

void LiveEncoder::work() {
    std::unique_ptr<Session> session;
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
                session->carry(std::get<PacketPtr>(*item));
            } else if (session) {
                session->drain();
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

void LiveEncoder::encode_frame(const Frame& frame, std::unique_ptr<Session>& session) {
    const PacketSink::Demand wanted = demand();
    if (encoding_.holds_size) {
        const std::scoped_lock lock(mutex_);
        fixed_format_ = wanted == PacketSink::Demand::nothing ? std::nullopt : std::optional(frame.format);
    }
    if (session && (wanted == PacketSink::Demand::nothing || !session->fits(frame)))
        std::exchange(session, nullptr)->drain();
    if (wanted == PacketSink::Demand::nothing)
        return;
    if (!session)
        session = std::make_unique<Session>(*this, frame);
    session->encode(frame, wanted == PacketSink::Demand::keyframe);
    report({});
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
        spdlog::error("{}: {}; trying again", stream_, error);
}

} // namespace pixelmill
