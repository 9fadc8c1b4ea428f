#pragma once

#include "av/output/encoder.hpp"

namespace pixelmill {

/// Takes one track of audio, subtitles or data from an input to an output.
class TrackCopier {
public:
    virtual ~TrackCopier() = default;

    /// The track as the output holds it.
    [[nodiscard]] virtual Track track() const = 0;
    /// The packets to write for one of the input's.
    virtual Packets copy(const AVPacket& packet) = 0;
    virtual Packets drain() { return {}; }
};

/// The part of a track that is heard or seen, on the frames' clock.
struct Cut {
    bool at_start = false; ///< At time 0.
    std::optional<Time> end;
};

/// Copies the track if the container holds it, and converts it otherwise. Null if neither can be done.
std::unique_ptr<TrackCopier> make_track_copier(const Track& track, const AVOutputFormat& container, Cut cut,
                                               const std::string& output);

/// The channels of 7.1. Where a track has more, its channels are not mixed: a format that cannot hold them
/// all gets the first ones.
inline constexpr int most_surround_channels = 8;

// The converters. They throw Error if the track cannot be decoded or encoded.
std::unique_ptr<TrackCopier> convert_audio(const Track& track, const AVOutputFormat& container, Cut cut,
                                           const std::string& output);
std::unique_ptr<TrackCopier> convert_subtitles(const Track& track, const AVOutputFormat& container, Cut cut,
                                               const std::string& output);

/// Shortens a subtitle to the cut. Returns false if nothing is left of it.
bool clip_to(const Cut& cut, AVPacket& packet);

} // namespace pixelmill
