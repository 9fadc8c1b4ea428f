#pragma once

#include "av/container_info.hpp"

namespace pixelmill {

using Packets = std::vector<OwnedPacket>;

/// An open libavcodec encoder, of pictures, audio or subtitles.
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
