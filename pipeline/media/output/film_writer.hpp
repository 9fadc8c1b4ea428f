#pragma once

#include "media/output/carrier.hpp"
#include "media/output/destination.hpp"
#include "media/output/muxer.hpp"
#include "media/output/spatial_boxes.hpp"

#include <mutex>

namespace pixelmill {

/// Writes encoded video, and all that the container can hold of the source's other tracks, to a destination.
/// Thread-safe.
class FilmWriter {
public:
    /// Logs what is converted, and warns of what is left out. Throws Error.
    FilmWriter(const OutputOptions& options, const AVOutputFormat& container, const SourceInfo& source);

    [[nodiscard]] const std::string& name() const { return destination_.name(); }

    /// Call it once, before `write`.
    void start(const Track& video);
    void write(OwnedPacket video);
    /// May come before `start`.
    void carry(const Packet& packet);
    void finish();

private:
    struct Passenger {
        std::unique_ptr<Carrier> carrier;
        Track track; ///< As it is written.
        int index = -1;
        Packets early; ///< They wait for `start`.
    };

    void board(const Track& track);
    [[nodiscard]] Tags muxer_settings(const Track& video) const;
    void write(Passenger& passenger, Packets packets);

    const AVOutputFormat& container_;
    const std::shared_ptr<const Companions> companions_;
    const bool live_;
    Destination destination_;

    std::mutex mutex_;
    std::map<int, Passenger> passengers_; ///< By their index in the input.
    std::optional<Muxer> muxer_;
    std::optional<SpatialBoxes> spatial_boxes_;
};

} // namespace pixelmill
