#include "av/aac.hpp"

#include "av/libav_log.hpp"

#include <algorithm>
#include <array>

namespace pixelmill {
namespace {

using AacConfig = std::vector<std::uint8_t>;

/// Empty if the packet has no ADTS header.
AacConfig config_in_header(const AVCodecParameters& codec, const AVPacket& packet) {
    const LibavErrors quiet;
    AdtsStripper stripper(codec);
    return stripper.strip(*share_packet(packet)) ? stripper.config() : AacConfig();
}

/// The AudioSpecificConfig of ISO 14496-3 for AAC-LC, which is what cameras send. Empty if there is none
/// for this rate and these channels.
AacConfig config_from_parameters(const AVCodecParameters& codec) {
    constexpr int low_complexity = 2;
    constexpr std::array rates{96000, 88200, 64000, 48000, 44100, 32000, 24000,
                               22050, 16000, 12000, 11025, 8000,  7350};
    const auto rate = std::ranges::find(rates, codec.sample_rate) - rates.begin();
    const int channels = codec.ch_layout.nb_channels;
    if (rate == std::ssize(rates) || channels < 1 || channels > 6)
        return {};
    return {static_cast<std::uint8_t>(low_complexity << 3 | rate >> 1),
            static_cast<std::uint8_t>(rate << 7 | channels << 3)};
}

/// Null if the track has no packet near the start.
const AVPacket* first_packet_of(const AVStream& stream, std::deque<OwnedPacket>& packets,
                                const std::function<OwnedPacket()>& read) {
    constexpr std::size_t most_packets = 500;
    for (std::size_t i = 0; i < most_packets; ++i) {
        if (i == packets.size()) {
            OwnedPacket next = read();
            if (!next)
                break;
            packets.push_back(std::move(next));
        }
        if (packets[i]->stream_index == stream.index && !(packets[i]->flags & AV_PKT_FLAG_CORRUPT))
            return packets[i].get();
    }
    return nullptr;
}

} // namespace

AdtsStripper::AdtsStripper(const AVCodecParameters& codec) {
    const auto require = [](int result) { check(result, "cannot copy", "AAC audio"); };
    AVBSFContext* filter = nullptr;
    require(av_bsf_list_parse_str("aac_adtstoasc", &filter));
    filter_.reset(filter);
    require(avcodec_parameters_copy(filter->par_in, &codec));
    require(av_bsf_init(filter));
}

bool AdtsStripper::strip(AVPacket& packet) {
    const int size_before = packet.size;
    if (size_before == 0 || av_bsf_send_packet(filter_.get(), &packet) < 0 ||
        av_bsf_receive_packet(filter_.get(), &packet) < 0)
        return false;
    if (packet.size < size_before && config_.empty()) {
        std::size_t size = 0;
        const std::uint8_t* config = av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
        config_.assign(config, config + size);
        // Matroska's muxer would write it over its header, where no room is left for it.
        av_packet_free_side_data(&packet);
    }
    return true;
}

std::deque<OwnedPacket> add_missing_aac_configs(AVFormatContext& input,
                                                const std::function<OwnedPacket()>& read) {
    std::deque<OwnedPacket> packets;
    // By index, since reading may add tracks.
    for (unsigned index = 0, count = input.nb_streams; index < count; ++index) {
        const AVStream& stream = *input.streams[index];
        AVCodecParameters& codec = *stream.codecpar;
        if (codec.codec_id != AV_CODEC_ID_AAC || codec.extradata_size > 0)
            continue;
        // The frame size is known only if probing has seen a packet, so reading up to it waits for no camera.
        const AVPacket* first = codec.frame_size > 0 ? first_packet_of(stream, packets, read) : nullptr;
        AacConfig config = first ? config_in_header(codec, *first) : AacConfig();
        if (config.empty())
            config = config_from_parameters(codec);
        if (!config.empty())
            set_extradata(codec, config);
    }
    return packets;
}

} // namespace pixelmill
