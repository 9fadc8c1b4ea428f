#include "av/output/parameter_sets.hpp"

#include "core/error.hpp"

extern "C" {
#include <libavcodec/bsf.h>
}

#include <algorithm>

namespace pixelmill {
namespace {

bool has_parameter_sets(AVCodecID codec) {
    return one_of(codec, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC});
}

/// `bytes` are NAL units, each behind a start code.
bool holds_slice(std::string_view bytes, AVCodecID codec) {
    constexpr std::string_view start_code("\0\0\1", 3);
    for (std::size_t at = 0; (at = bytes.find(start_code, at)) != std::string_view::npos;) {
        at += start_code.size();
        const unsigned header = at < bytes.size() ? static_cast<std::uint8_t>(bytes[at]) : 0xff;
        if (codec == AV_CODEC_ID_H264 ? (header & 0x1f) <= 5 : (header >> 1 & 0x3f) < 32)
            return true;
    }
    return false;
}

} // namespace

bool lacks_parameter_sets(const AVCodecContext& encoder) {
    return has_parameter_sets(encoder.codec_id) && encoder.flags & AV_CODEC_FLAG_GLOBAL_HEADER &&
           encoder.extradata_size == 0;
}

void adopt_parameter_sets(AVCodecContext& encoder, std::string_view stream) {
    const auto require = [&](int result) {
        check(result, "cannot read the headers of", encoder.codec->name);
    };
    AVBSFContext* allocation = nullptr;
    require(av_bsf_list_parse_str("extract_extradata", &allocation));
    const Owned<AVBSFContext, av_bsf_free> filter(allocation);
    filter->par_in->codec_id = encoder.codec_id;
    require(av_bsf_init(filter.get()));
    const OwnedPacket packet = with_bytes(*make_packet(), stream);
    require(av_bsf_send_packet(filter.get(), packet.get()));
    require(av_bsf_receive_packet(filter.get(), packet.get()));

    std::size_t size = 0;
    const std::uint8_t* sets = av_packet_get_side_data(packet.get(), AV_PKT_DATA_NEW_EXTRADATA, &size);
    if (!sets)
        throw Error("the encoder {} starts its stream without parameter sets", encoder.codec->name);
    encoder.extradata =
        allocated(static_cast<std::uint8_t*>(av_mallocz(size + AV_INPUT_BUFFER_PADDING_SIZE)));
    encoder.extradata_size = static_cast<int>(size);
    std::copy_n(sets, size, encoder.extradata);
}

Packets ParameterSetJoiner::join(Packets packets, AVCodecID codec) {
    if (!has_parameter_sets(codec))
        return packets;
    Packets pictures;
    for (OwnedPacket& packet : packets) {
        const std::string_view bytes = bytes_of(*packet);
        if (!holds_slice(bytes, codec)) {
            held_ += bytes;
        } else if (held_.empty()) {
            pictures.push_back(std::move(packet));
        } else {
            pictures.push_back(with_bytes(*packet, std::exchange(held_, {}).append(bytes)));
        }
    }
    return pictures;
}

} // namespace pixelmill
