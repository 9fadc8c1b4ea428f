#include "av/output/encoder_session.hpp"

#include "av/output/video_encoder.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

double rate_of(const Frame& frame) {
    return 1 / std::clamp(to_seconds(frame.properties.duration), 0.001, 1000.0);
}

} // namespace

EncoderSession::EncoderSession(const OutputEncoding& encoding, const Frame& first, int threads)
    : settings_(encoding.settings()), format_(first.format), rate_(rate_of(first)),
      encoder_(std::make_unique<VideoEncoder>(
          encoding.encoding(format_.size, rate_), format_,
          VideoEncoderOptions{.output = encoding.name(),
                              .frame_rate = to_rational(av_d2q(rate_, 240'000)),
                              .threads = threads})),
      tracks_(std::make_shared<LiveTracks>(LiveTracks{.video = std::make_shared<Track>(encoder_->track())})) {
}

EncoderSession::~EncoderSession() = default;

bool EncoderSession::fits(const Frame& frame) const {
    const bool same_rate = std::abs(rate_of(frame) / rate_ - 1) < 0.25;
    return frame.format == format_ && (same_rate || settings_.holds_size);
}

template <typename Encoded>
std::vector<LivePacket> EncoderSession::describe_video(Encoded packets) {
    std::vector<LivePacket> described;
    for (OwnedPacket& data : packets) {
        // An encoder may hold frames back, so a packet can be older than the latest frame.
        while (generations_.size() > 1 && to_ticks(generations_[1].first, data->time_base) <= data->pts)
            generations_.pop_front();
        const auto kind =
            data->flags & AV_PKT_FLAG_KEY ? LivePacket::Kind::keyframe : LivePacket::Kind::frame;
        described.push_back(live_packet(std::make_shared<Packet>(Packet{std::move(data)}), kind, tracks_,
                                        generations_.front().second));
    }
    return described;
}

std::vector<LivePacket> EncoderSession::encode(const Frame& frame, bool keyframe,
                                               std::shared_ptr<const Track> audio) {
    const FrameProperties& properties = frame.properties;
    if (!interchangeable(audio.get(), tracks_->audio.get())) {
        tracks_ = std::make_shared<LiveTracks>(LiveTracks{tracks_->video, std::move(audio)});
        keyframe = true;
    }
    // Space keyframes by time, not by frame count, since cameras lower their frame rate in the dark.
    keyframe |=
        properties.time + properties.duration / 2 >= keyframe_due_ && !settings_.options.contains("g");
    if (keyframe)
        keyframe_due_ = properties.time + live_keyframe_interval;
    if (generations_.empty() || generations_.back().second != frame.side_data.generation)
        generations_.emplace_back(properties.time, frame.side_data.generation);
    return describe_video(
        encoder_->encode(frame, keyframe ? VideoEncoder::Keyframe::now : VideoEncoder::Keyframe::when_due));
}

std::vector<LivePacket> EncoderSession::write_packet(const PacketPtr& audio) const {
    if (!tracks_->audio)
        return {};
    return {live_packet(audio, LivePacket::Kind::audio, tracks_)};
}

std::vector<LivePacket> EncoderSession::drain() {
    return describe_video(encoder_->drain());
}

} // namespace pixelmill
