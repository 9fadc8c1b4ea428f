#pragma once

#include "av/container_info.hpp"

namespace pixelmill {

using Packets = std::vector<OwnedPacket>;

inline std::string_view bytes_of(const AVPacket& packet) {
    return {reinterpret_cast<const char*>(packet.data), static_cast<std::size_t>(packet.size)};
}

/// A packet with the times, flags and side data of `like`, and a copy of `bytes`.
OwnedPacket with_bytes(const AVPacket& like, std::string_view bytes);

/// An open libavcodec encoder, of pictures, sound or subtitles.
class Encoder {
public:
    /// Opens a context that describes the input. `output` is for messages. Throws Error.
    Encoder(OwnedCodec context, const Tags& settings, const AVOutputFormat& container, std::string output);

    [[nodiscard]] AVCodecContext& context() const { return *context_; }
    /// With no metadata.
    [[nodiscard]] Track track() const;

    /// The packets that are ready, with their `time_base` set. A null frame drains the encoder.
    Packets encode(const AVFrame* frame);

private:
    OwnedCodec context_;
    std::string output_;
};

} // namespace pixelmill
