#include "av/output/parameter_sets.hpp"

#include "av/container_info.hpp"

#include <string>

namespace pixelmill {

LivePacket with_parameter_sets(LivePacket keyframe) {
    // Both are in Annex B's format, in which units simply follow one another.
    std::string bytes(extradata_of(*keyframe.tracks->video->codec));
    bytes += bytes_of(*keyframe.packet->data);
    keyframe.bytes = bytes.size();
    keyframe.packet = std::make_shared<Packet>(Packet{with_bytes(*keyframe.packet->data, bytes)});
    return keyframe;
}

} // namespace pixelmill
