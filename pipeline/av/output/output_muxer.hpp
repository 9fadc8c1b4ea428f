#pragma once

#include "av/output/destination.hpp"
#include "av/output/packet_sink.hpp"

#include <mutex>

namespace pixelmill {

class Muxer;
class SpatialBoxes;

/// Writes encoded video to a destination, with all that the container can hold of the source's other tracks.
/// A track that it cannot hold as it is gets converted, or else is left out. Thread-safe. Failures throw
/// Error.
class OutputMuxer {
public:
    /// Logs what is converted, and warns of what is left out.
    OutputMuxer(const OutputOptions& options, const SourceInfo& source, std::stop_token stop = {});
    /// Opens a container of a live stream, and starts it. `origin` becomes time 0.
    OutputMuxer(const OutputOptions& options, std::shared_ptr<const LiveTracks> tracks, Time origin,
                std::stop_token stop = {});
    /// With the live profile, writes the trailer if it can.
    ~OutputMuxer();

    /// Writes the header. Call it once, before `write_video`.
    void start(const Track& video);
    void write_video(Packet packet);
    /// Takes a packet of one of the source's other tracks. It may come before `start`.
    void write_packet(const Packet& packet);
    /// Writes the trailer, and gives a file its name.
    void finish();

    /// Video must match the tracks that the container was started with. Audio that does not is skipped.
    void write(const LivePacket& packet);
    [[nodiscard]] const std::shared_ptr<const LiveTracks>& live_tracks() const { return live_tracks_; }

    /// For an output with no location: the bytes that have been written since the last call.
    [[nodiscard]] std::string take_bytes();

private:
    struct SideTrack;

    /// Throws Error if `start` has not succeeded.
    Muxer& started();
    [[nodiscard]] bool for_browsers() const;
    void add_side_track(const Track& input);
    void write_pending(SideTrack& track);
    [[nodiscard]] std::map<std::string, std::string> muxer_settings(const Track& video) const;
    void warn(const std::string& message) const;

    const bool live_profile_;
    const bool live_source_;
    const AVOutputFormat& container_;
    const std::shared_ptr<const ContainerInfo> input_;
    const std::stop_token stop_;
    std::shared_ptr<const std::string> icc_profile_; ///< Of a video. That of a picture has been applied.
    Destination destination_;

    std::shared_ptr<const LiveTracks> live_tracks_;
    Time origin_{};
    Time last_audio_{-1};

    std::mutex mutex_;
    std::vector<SideTrack> side_tracks_;
    std::unique_ptr<Muxer> muxer_; ///< Null until `start` has succeeded.
    std::unique_ptr<SpatialBoxes> spatial_boxes_;
};

/// The name of the muxer for a URL or a recording's file, unless `format` names one. Throws UsageError.
std::string live_format_for(const std::string& location, const std::string& format);

} // namespace pixelmill
