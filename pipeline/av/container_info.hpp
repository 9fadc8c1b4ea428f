// What core/source.hpp leaves for the av layer to define.
#pragma once

#include "av/libav.hpp"
#include "core/source.hpp"

#include <filesystem>
#include <vector>

namespace pixelmill {

/// Describes a stream of a container. It can outlive the demuxer or encoder that it came from.
struct Track {
    int index = 0; ///< In the input: the `stream_index` of its packets.
    std::shared_ptr<const AVCodecParameters> codec;
    AVRational time_base{1, 1};
    AVRational frame_rate{0, 1};
    AVRational sample_aspect{0, 1}; ///< The container's; 0 where it leaves that to the bitstream.
    int disposition = 0;
    Tags metadata;
    std::map<AVPacketSideDataType, std::string> side_data;
    std::shared_ptr<const AVPacket> cover; ///< The picture, if this is cover art.

    /// For messages, such as "audio track 2 (aac, jpn)".
    [[nodiscard]] std::string label() const;
    /// The value of a metadata key, in any case. Empty if there is none.
    [[nodiscard]] std::string tag(const char* key) const;
    /// Empty if there is none of that type.
    [[nodiscard]] std::string_view side_data_bytes(AVPacketSideDataType type) const;
};

std::shared_ptr<AVCodecParameters> make_codec_parameters();
Track track_of(const AVStream& stream);

struct Chapter {
    Time start{};
    Time end{};
    Tags metadata;
};

struct ContainerInfo {
    Track video; ///< The one that is filtered.
    std::vector<Track> others;
    std::vector<Chapter> chapters; ///< On the frames' clock.
    Tags metadata;
    std::filesystem::path file; ///< What is being read, if it is local.

    bool cut_at_start = false; ///< What lies before time 0 is there only to prime decoders.
    std::optional<Time> cut_at_end;

    // These three are on the input's own clock: the timestamps that it stores. The frames' clock is that of
    // our frames and packets, and starts at `origin`.
    Time beginning{};
    Time origin{};                 ///< What is time 0 on the frames' clock.
    std::optional<Time> video_end; ///< Frames from here on are left out.

    Time first_frame{}; ///< On the frames' clock.
};

/// Its times are on the frames' clock, in units of `data->time_base`.
struct Packet {
    OwnedPacket data;
};

} // namespace pixelmill
