#pragma once

#include "av/output/packet_sink.hpp"

#include <optional>

namespace pixelmill {

/// What EncoderSession is to an encoder, for a camera's own packets: it turns them into those that a
/// PacketSink takes. H.264 and HEVC come out in Annex B's format, with their parameter sets in every
/// keyframe, so that any container can start at any keyframe. Failures throw Error.
class CopySession {
public:
    CopySession();
    ~CopySession();

    /// `frame` has a CodedPicture. `audio` is the stream's audio track as it is now, or null. Returns nothing
    /// before a connection's first keyframe, and for a damaged packet.
    [[nodiscard]] std::optional<LivePacket> copy(const Frame& frame,
                                                 const std::shared_ptr<const Track>& audio);
    /// Nothing while the stream has no audio track.
    [[nodiscard]] std::optional<LivePacket> copy_audio(const PacketPtr& audio) const;

private:
    class Connection;

    std::unique_ptr<Connection> connection_;
    /// They outlast a connection, so that a camera that comes back as it was needs no new container.
    std::shared_ptr<const LiveTracks> tracks_;
};

/// Whether the muxer of this name can hold the video, and that is compressed.
bool can_copy_into(const std::string& format, const Track& video);

} // namespace pixelmill
