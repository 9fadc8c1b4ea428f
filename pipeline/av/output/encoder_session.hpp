#pragma once

#include "av/output/output_encoding.hpp"
#include "av/output/packet_sink.hpp"

#include <deque>

namespace pixelmill {

/// An open encoder of a live stream. It turns frames of one format, and the audio between them, into the
/// packets that a PacketSink takes. Failures throw Error.
class EncoderSession {
public:
    /// `encoding` must outlive it. `first` sets the format and the frame rate, and is not encoded yet.
    EncoderSession(const OutputEncoding& encoding, const Frame& first, int threads);
    ~EncoderSession();

    /// False if this frame needs a new session.
    [[nodiscard]] bool fits(const Frame& frame) const;
    /// `audio` is the stream's audio track as it is now, or null. A change of it forces a keyframe.
    [[nodiscard]] std::vector<LivePacket> encode(const Frame& frame, bool keyframe,
                                                 std::shared_ptr<const Track> audio);
    /// Empty while the stream has no audio track.
    [[nodiscard]] std::vector<LivePacket> write_packet(const PacketPtr& audio) const;
    /// The packets of the frames that the encoder still holds.
    [[nodiscard]] std::vector<LivePacket> drain();

private:
    template <typename Encoded>
    [[nodiscard]] std::vector<LivePacket> describe_video(Encoded packets);

    const EncodingSettings& settings_;
    const VideoFormat format_;
    const double rate_;
    const std::unique_ptr<VideoEncoder> encoder_;
    std::shared_ptr<const LiveTracks> tracks_;
    Time keyframe_due_ = Time::min();
    /// The generations of the frames inside the encoder, each with the time of its first frame.
    std::deque<std::pair<Time, Generation>> generations_;
};

} // namespace pixelmill
