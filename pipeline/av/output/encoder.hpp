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

// An H.264 or HEVC stream starts with parameter sets, without which no picture of it decodes. Most encoders
// give them when they are opened. V4L2's, and VAAPI's with some drivers, give them only with the first
// packets.

bool has_parameter_sets(AVCodecID codec);

/// The parameter sets among `units`, which are in Annex B's format. Empty if there are none. Throws Error.
std::string parameter_sets_in(std::string_view units, AVCodecID codec);

/// Whether the open encoder was asked for its parameter sets, and has not given them.
bool lacks_parameter_sets(const AVCodecContext& encoder);

/// Sets the encoder's `extradata` to the parameter sets in `stream`, which an encoder with the same settings
/// has made. Throws Error if there are none.
void adopt_parameter_sets(AVCodecContext& encoder, std::string_view stream);

/// V4L2's encoders give the parameter sets a packet of their own, which a muxer would take for a frame. This
/// puts such a packet in front of the next picture.
class ParameterSetJoiner {
public:
    Packets join(Packets packets, AVCodecID codec);

private:
    std::string held_;
};

} // namespace pixelmill
