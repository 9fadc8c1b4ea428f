#include "av/output/encoder.hpp"

#include "av/hardware/hardware.hpp"
#include "av/libav_log.hpp"
#include "core/error.hpp"

extern "C" {
#include <libavcodec/bsf.h>
}

#include <algorithm>
#include <utility>

namespace pixelmill {

Encoder::Encoder(OwnedCodec context, const Tags& settings, const AVOutputFormat& container,
                 std::string output)
    : context_(std::move(context)), output_(std::move(output)) {
    if (container.flags & AVFMT_GLOBALHEADER)
        context_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    const LibavErrors errors;
    Dictionary options(settings);
    if (const int result = avcodec_open2(context_.get(), nullptr, options.address()); result < 0)
        throw Error("cannot start the encoder for {}: {}", output_, errors.explain(result));
}

Track Encoder::track() const {
    const auto codec = make_codec_parameters();
    check(avcodec_parameters_from_context(codec.get(), context_.get()), "cannot encode", output_);
    return {.codec = codec, .time_base = context_->time_base, .frame_rate = context_->framerate};
}

Packets Encoder::encode(const AVFrame* frame) {
    const LibavErrors errors;
    Packets packets;
    int result = avcodec_send_frame(context_.get(), frame);
    while (result >= 0) {
        OwnedPacket packet = make_packet();
        result = avcodec_receive_packet(context_.get(), packet.get());
        if (result == AVERROR(EAGAIN) || result == AVERROR_EOF)
            return packets;
        packet->time_base = context_->time_base;
        // Copy a V4L2 encoder's packet: it lies in one of the driver's few buffers, and the encoder stalls
        // while all of them are held.
        if (result >= 0 && is_v4l2_encoder(*context_->codec))
            packet = with_bytes(*packet, bytes_of(*packet));
        packets.push_back(std::move(packet));
    }
    throw Error("cannot encode {}: {}", output_, errors.explain(result));
}

namespace {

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

bool has_parameter_sets(AVCodecID codec) {
    return one_of(codec, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC});
}

bool lacks_parameter_sets(const AVCodecContext& encoder) {
    return has_parameter_sets(encoder.codec_id) && encoder.flags & AV_CODEC_FLAG_GLOBAL_HEADER &&
           encoder.extradata_size == 0;
}

std::string parameter_sets_in(std::string_view units, AVCodecID codec) {
    if (!has_parameter_sets(codec))
        return {};
    const auto require = [&](int result) {
        check(result, "cannot read the headers of", avcodec_get_name(codec));
    };
    AVBSFContext* allocation = nullptr;
    require(av_bsf_list_parse_str("extract_extradata", &allocation));
    const Owned<AVBSFContext, av_bsf_free> filter(allocation);
    filter->par_in->codec_id = codec;
    require(av_bsf_init(filter.get()));
    const OwnedPacket packet = with_bytes(*make_packet(), units);
    if (av_bsf_send_packet(filter.get(), packet.get()) < 0 ||
        av_bsf_receive_packet(filter.get(), packet.get()) < 0)
        return {};
    std::size_t size = 0;
    const std::uint8_t* sets = av_packet_get_side_data(packet.get(), AV_PKT_DATA_NEW_EXTRADATA, &size);
    return sets ? std::string(sets, sets + size) : std::string();
}

void adopt_parameter_sets(AVCodecContext& encoder, std::string_view stream) {
    const std::string sets = parameter_sets_in(stream, encoder.codec_id);
    if (sets.empty())
        throw Error("the encoder {} starts its stream without parameter sets", encoder.codec->name);
    encoder.extradata =
        allocated(static_cast<std::uint8_t*>(av_mallocz(sets.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
    encoder.extradata_size = static_cast<int>(sets.size());
    std::ranges::copy(sets, encoder.extradata);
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
