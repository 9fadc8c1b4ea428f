#include "av/output/copy_session.hpp"

#include "av/input/coded_picture.hpp"
#include "av/output/container.hpp"
#include "av/output/encoder.hpp"

extern "C" {
#include <libavcodec/bsf.h>
}

namespace pixelmill {
namespace {

constexpr AVRational copy_time_base{1, 90'000};

/// The size that a keyframe's own headers give. A camera may change it without ending the connection.
std::optional<Size> size_in_keyframe(AVCodecID codec, const AVPacket& keyframe) {
    const std::unique_ptr<AVCodecParserContext, decltype(&av_parser_close)> parser(av_parser_init(codec),
                                                                                   av_parser_close);
    if (!parser)
        return std::nullopt;
    parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    const OwnedCodec context(allocated(avcodec_alloc_context3(nullptr)));
    context->codec_type = AVMEDIA_TYPE_VIDEO;
    context->codec_id = codec;
    std::uint8_t* parsed = nullptr;
    int parsed_bytes = 0;
    av_parser_parse2(parser.get(), context.get(), &parsed, &parsed_bytes, keyframe.data, keyframe.size, 0, 0,
                     0);
    return parser->width > 0 && parser->height > 0 ? std::optional(Size{parser->width, parser->height})
                                                   : std::nullopt;
}

} // namespace

/// The video of one connection to the camera.
class CopySession::Connection {
public:
    explicit Connection(std::shared_ptr<const Track> input) : input_(std::move(input)) {
        const auto require = [](int result) { check(result, "cannot copy", "the video"); };
        const AVCodecID codec = input_->codec->codec_id;
        AVBSFContext* filter = nullptr;
        require(av_bsf_list_parse_str(codec == AV_CODEC_ID_H264   ? "h264_mp4toannexb"
                                      : codec == AV_CODEC_ID_HEVC ? "hevc_mp4toannexb"
                                                                  : "null",
                                      &filter));
        to_annex_b_.reset(filter);
        require(avcodec_parameters_copy(filter->par_in, input_->codec.get()));
        require(av_bsf_init(filter));
        headers_ = extradata_of(*filter->par_out);
    }

    [[nodiscard]] const std::shared_ptr<const Track>& input() const { return input_; }
    /// Null before the first keyframe.
    [[nodiscard]] const std::shared_ptr<const Track>& output() const { return output_; }

    /// A packet with just the picture's bytes, in a buffer of their size: the demuxer's may be far larger.
    /// Null if it is damaged.
    OwnedPacket convert(const CodedPicture& picture, Time duration) {
        OwnedPacket packet = share_packet(*picture.packet->data);
        if (packet->size == 0 || av_bsf_send_packet(to_annex_b_.get(), packet.get()) < 0 ||
            av_bsf_receive_packet(to_annex_b_.get(), packet.get()) < 0)
            return nullptr;
        if (!picture.keyframe)
            return with_bytes(*make_packet(), bytes_of(*packet));

        const AVCodecID codec = input_->codec->codec_id;
        std::string bytes(bytes_of(*packet));
        if (std::string own = parameter_sets_in(bytes, codec); !own.empty())
            headers_ = std::move(own);
        else if (has_parameter_sets(codec))
            bytes.insert(0, headers_);
        packet = with_bytes(*make_packet(), bytes);
        packet->flags = AV_PKT_FLAG_KEY;

        const Size size =
            size_in_keyframe(codec, *packet).value_or(Size{input_->codec->width, input_->codec->height});
        if (!output_ || size != Size{output_->codec->width, output_->codec->height})
            output_ = output_track(size, duration);
        return packet;
    }

private:
    [[nodiscard]] std::shared_ptr<const Track> output_track(Size size, Time duration) const {
        const auto codec = make_codec_parameters();
        check(avcodec_parameters_copy(codec.get(), input_->codec.get()), "cannot copy", "the video");
        codec->codec_tag = 0; // The input's may mean nothing in another container.
        codec->width = size.width;
        codec->height = size.height;
        if (is_positive(input_->sample_aspect))
            codec->sample_aspect_ratio = input_->sample_aspect;
        if (has_parameter_sets(codec->codec_id))
            set_extradata(*codec, {reinterpret_cast<const std::uint8_t*>(headers_.data()), headers_.size()});
        return std::make_shared<Track>(
            Track{.codec = codec,
                  .time_base = copy_time_base,
                  .frame_rate = av_d2q(1 / std::max(to_seconds(duration), 0.001), 240'000),
                  .side_data = input_->side_data});
    }

    const std::shared_ptr<const Track> input_;
    Owned<AVBSFContext, av_bsf_free> to_annex_b_;
    std::string headers_; ///< The latest parameter sets.
    std::shared_ptr<const Track> output_;
};

CopySession::CopySession() = default;
CopySession::~CopySession() = default;

std::optional<LivePacket> CopySession::copy(const Frame& frame, const std::shared_ptr<const Track>& audio) {
    const CodedPicture& picture = *coded_picture_of(frame);
    const FrameProperties& properties = frame.properties;
    if (!connection_ || connection_->input() != picture.track)
        connection_ = std::make_unique<Connection>(picture.track);
    const std::shared_ptr<const Track> before = connection_->output();
    OwnedPacket data = connection_->convert(picture, properties.duration);
    const std::shared_ptr<const Track>& video = connection_->output();
    if (!data || !video)
        return std::nullopt;

    const bool same_video =
        tracks_ && (video == before || (interchangeable(video.get(), tracks_->video.get()) &&
                                        extradata_of(*video->codec) == extradata_of(*tracks_->video->codec)));
    if (picture.keyframe && (!same_video || !interchangeable(audio.get(), tracks_->audio.get())))
        tracks_ = std::make_shared<LiveTracks>(LiveTracks{video, audio});

    data->time_base = copy_time_base;
    data->dts = to_ticks(properties.time, copy_time_base);
    data->pts = to_ticks(properties.time + picture.shown_after.value_or(Time{}), copy_time_base);
    data->duration = to_ticks(properties.duration, copy_time_base);
    const auto kind = picture.keyframe ? LivePacket::Kind::keyframe : LivePacket::Kind::frame;
    return live_packet(std::make_shared<Packet>(Packet{std::move(data)}), kind, tracks_);
}

std::optional<LivePacket> CopySession::copy_audio(const PacketPtr& audio) const {
    if (!tracks_ || !tracks_->audio)
        return std::nullopt;
    return live_packet(audio, LivePacket::Kind::audio, tracks_);
}

bool can_copy_into(const std::string& format, const Track& video) {
    const AVCodecID codec = video.codec->codec_id;
    return codec != AV_CODEC_ID_RAWVIDEO && holds_video(find_container(format, {}), codec);
}

} // namespace pixelmill
