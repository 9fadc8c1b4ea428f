#pragma once

#include "av/output/destination.hpp"
#include "av/output/muxer.hpp"
#include "av/output/spatial_boxes.hpp"
#include "av/output/track_copier.hpp"

#include <mutex>

namespace pixelmill {

/// Writes encoded video, and all that the container can hold of the source's other tracks, to a destination.
/// Thread-safe.
class FileWriter {
public:
    /// Logs what is converted, and warns of what is left out. Throws Error.
    FileWriter(const OutputOptions& options, const AVOutputFormat& container, const SourceInfo& source);

    [[nodiscard]] const std::string& name() const { return destination_.name(); }

    /// Call it once, before `write`.
    void start(const Track& video);
    void write(OwnedPacket video);
    /// May come before `start`.
    void carry(const Packet& packet);
    void finish();

private:
    struct OutputTrack {
        std::unique_ptr<TrackCopier> copier;
        Track track; ///< As it is written.
        int index = -1;
        Packets early; ///< They wait for `start`.
    };

    void board(const Track& track);
    [[nodiscard]] Tags muxer_settings(const Track& video) const;
    void write(OutputTrack& output_track, Packets packets);

    const AVOutputFormat& container_;
    const std::shared_ptr<const ContainerInfo> container_info_;
    const bool live_;
    std::shared_ptr<const std::string> icc_profile_; ///< Of a video. A picture's has been applied.
    Destination destination_;

    std::mutex mutex_;
    std::map<int, OutputTrack> output_tracks_; ///< By their index in the input.
    std::optional<Muxer> muxer_;
    bool started_ = false; ///< Packets may still come after `start` has failed.
    std::optional<SpatialBoxes> spatial_boxes_;
};

} // namespace pixelmill
