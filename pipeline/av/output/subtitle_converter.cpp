#include "av/input/decoder.hpp"
#include "av/output/container.hpp"
#include "av/output/track_copier.hpp"
#include "core/error.hpp"

#include <cstring>

namespace pixelmill {
namespace {

AVCodecID text_codec_for(const AVOutputFormat& container) {
    if (is_quicktime(container))
        return AV_CODEC_ID_MOV_TEXT;
    if (is_matroska(container))
        return one_of(container.name, {"webm"}) ? AV_CODEC_ID_WEBVTT : AV_CODEC_ID_SUBRIP;
    return AV_CODEC_ID_NONE;
}

Encoder open_text_encoder(const AVCodecContext& decoder, const AVOutputFormat& container,
                          const std::string& output) {
    const AVCodec* codec = avcodec_find_encoder(text_codec_for(container));
    if (!codec || !codec_is(decoder.codec_id, AV_CODEC_PROP_TEXT_SUB) || !decoder.subtitle_header)
        throw Error("{} holds no such subtitles", output);
    OwnedCodec context(allocated(avcodec_alloc_context3(codec)));
    context->time_base = {1, 1000};
    context->subtitle_header =
        allocated(static_cast<std::uint8_t*>(av_mallocz(decoder.subtitle_header_size + 1)));
    context->subtitle_header_size = decoder.subtitle_header_size;
    std::memcpy(context->subtitle_header, decoder.subtitle_header, decoder.subtitle_header_size);
    return {std::move(context), {}, container, output};
}

class SubtitleConverter final : public TrackCopier {
public:
    SubtitleConverter(const Track& track, const AVOutputFormat& container, Cut cut, const std::string& output)
        : cut_(cut), decoder_(open_decoder(track, output)),
          encoder_(open_text_encoder(*decoder_, container, output)) {}

    [[nodiscard]] Track track() const override { return encoder_.track(); }

    Packets copy(const AVPacket& packet) override {
        const OwnedPacket input = share_packet(packet);
        DecodedSubtitle subtitle;
        int decoded = 0;
        if (!clip_to(cut_, *input) ||
            avcodec_decode_subtitle2(decoder_.get(), &subtitle, &decoded, input.get()) < 0 || !decoded ||
            subtitle.num_rects == 0)
            return {};

        constexpr int most_bytes = 1 << 16;
        OwnedPacket converted = make_packet();
        check(av_new_packet(converted.get(), most_bytes), "cannot convert", "a subtitle");
        subtitle.start_display_time = 0;
        const int size = avcodec_encode_subtitle(&encoder_.context(), converted->data, most_bytes, &subtitle);
        if (size <= 0)
            return {};
        av_shrink_packet(converted.get(), size);
        converted->time_base = input->time_base;
        converted->pts = converted->dts = input->pts;
        converted->duration = input->duration;
        converted->flags = AV_PKT_FLAG_KEY;
        Packets packets;
        packets.push_back(std::move(converted));
        return packets;
    }

private:
    const Cut cut_;
    const OwnedCodec decoder_;
    Encoder encoder_;
};

} // namespace

std::unique_ptr<TrackCopier> convert_subtitles(const Track& track, const AVOutputFormat& container, Cut cut,
                                               const std::string& output) {
    return std::make_unique<SubtitleConverter>(track, container, cut, output);
}

} // namespace pixelmill
