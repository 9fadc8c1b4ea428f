#pragma once

#include "av/output/packet_sink.hpp"

#include <map>

namespace pixelmill {

struct LiveTarget {
    std::string format; ///< A muxer's name.
    std::string url;    ///< Empty to collect the bytes for `take_bytes`.
    std::string name;   ///< For messages.
    std::map<std::string, std::string> tls_options;
    bool audio = true; ///< False leaves it out.
};

/// The name of the muxer for a URL or a recording's file, unless `format` names one. Throws UsageError.
std::string live_format_for(const std::string& location, const std::string& format);

/// One container of a live stream, which is playable at every moment. Packets leave as they come, and a
/// call that the other side does not answer fails after five seconds.
class LiveMuxer {
public:
    /// Writes the header. `origin` becomes time 0. Sound that the format cannot hold is converted, or else
    /// left out. Throws Error.
    LiveMuxer(const LiveTarget& target, std::shared_ptr<const LiveTracks> tracks, Time origin,
              const std::stop_token& stop = {});
    /// Writes the trailer, if it can.
    ~LiveMuxer();

    [[nodiscard]] const std::shared_ptr<const LiveTracks>& tracks() const { return tracks_; }
    /// Video must fit the header; sound that does not is passed over. Throws Error.
    void write(const LivePacket& packet);
    /// What has been muxed since the last call.
    [[nodiscard]] std::string take_bytes();

private:
    struct Parts;
    const std::shared_ptr<const LiveTracks> tracks_;
    const Time origin_;
    std::unique_ptr<Parts> parts_;
};

/// Whether the packets of one track can stand in a container that was started with the other. Null is no
/// track.
bool interchangeable(const Track* one, const Track* other);

} // namespace pixelmill
