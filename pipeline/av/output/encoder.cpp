#include "av/output/encoder.hpp"

#include "av/hardware/hardware.hpp"
#include "av/libav_log.hpp"
#include "core/error.hpp"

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

} // namespace pixelmill
