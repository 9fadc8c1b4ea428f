#pragma once

#include "core/source.hpp"

namespace pixelmill {

struct Track;

/// The tracks of an encoded live stream. They are replaced when the encoder or the camera's audio changes.
struct LiveTracks {
    std::shared_ptr<const Track> video;
    std::shared_ptr<const Track> audio; ///< Null for none.
};

/// Whether the packets of one track can go into a container that was started with the other. Null is no
/// track.
bool interchangeable(const Track* one, const Track* other);

struct LivePacket {
    enum class Kind { keyframe, frame, audio };

    Kind kind = Kind::frame;
    Time time{};
    std::size_t bytes = 0;
    PacketPtr packet;
    std::shared_ptr<const LiveTracks> tracks;
    Generation generation; ///< Of the frame that was encoded.

    /// Whether a reader, a file or a connection may begin with this packet.
    [[nodiscard]] bool can_start() const { return kind == Kind::keyframe && !generation.outdated(); }
};

/// Takes the time and the size from the packet.
LivePacket live_packet(PacketPtr packet, LivePacket::Kind kind, std::shared_ptr<const LiveTracks> tracks,
                       Generation generation = {});

struct OutputStatus {
    bool working = true; ///< False while it connects, and after a failure.
    std::string error;
    int readers = 0;
    std::int64_t dropped = 0; ///< Frames, summed over the readers.
    bool copying = false;     ///< It gets the camera's own packets, and not an encoder's.
};

/// Takes the packets of an encoded live stream. No call blocks. Thread-safe.
class PacketSink {
public:
    enum class Demand { nothing, packets, keyframe };

    virtual ~PacketSink() = default;

    /// Asked before each frame is encoded. `keyframe` means that someone is waiting to start.
    [[nodiscard]] virtual Demand demand() = 0;
    virtual void send(const LivePacket& packet) = 0;
    /// Sends what is queued, and closes.
    virtual void finish() = 0;
    [[nodiscard]] virtual OutputStatus status() = 0;
};

} // namespace pixelmill
