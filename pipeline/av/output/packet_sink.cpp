#include "av/output/packet_sink.hpp"

#include "av/container_info.hpp"

#include <tuple>

namespace pixelmill {

bool interchangeable(const Track* one, const Track* other) {
    const auto key = [](const AVCodecParameters& codec) {
        return std::tuple(codec.codec_id, codec.format, codec.width, codec.height, codec.sample_rate,
                          codec.ch_layout.nb_channels);
    };
    return one && other ? key(*one->codec) == key(*other->codec) : one == other;
}

LivePacket live_packet(PacketPtr packet, LivePacket::Kind kind, std::shared_ptr<const LiveTracks> tracks,
                       Generation generation) {
    const AVPacket& data = *packet->data;
    return {kind,
            to_time(data.dts, data.time_base),
            static_cast<std::size_t>(data.size),
            std::move(packet),
            std::move(tracks),
            std::move(generation)};
}

} // namespace pixelmill
