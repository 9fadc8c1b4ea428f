// An H.264 or HEVC stream starts with parameter sets, without which no picture of it decodes. Most encoders
// give them when they are opened. V4L2's, and VAAPI's with some drivers, give them only with the first
// packets.
#pragma once

#include "av/output/encoder.hpp"

namespace pixelmill {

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
