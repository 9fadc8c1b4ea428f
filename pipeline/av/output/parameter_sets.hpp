#pragma once

#include "av/output/packet_sink.hpp"

namespace pixelmill {

/// A keyframe from an H.264 encoder, with that encoder's parameter sets in front of it. It can then be
/// decoded in a container whose header came from another encoder.
LivePacket with_parameter_sets(LivePacket keyframe);

} // namespace pixelmill
