#include "av/input/decoder.hpp"
#include "av/libav_versions.hpp"
#include "av/output/container.hpp"
#include "av/output/filter_graph.hpp"
#include "av/output/track_copier.hpp"
#include "core/error.hpp"

#include <algorithm>
#include <utility>

namespace pixelmill {
namespace {

/// Audio that is further than this from where its timestamps put it gets silence, or loses samples.
constexpr Time most_drift = std::chrono::milliseconds(30);
/// A longer pause is not filled with silence, and stays a gap in the timestamps.
constexpr Time longest_silence = std::chrono::seconds(60);

const char* audio_encoder_name(const AVOutputFormat& container, const AVCodecParameters& audio) {
    const bool many = audio.ch_layout.nb_channels > most_surround_channels;
    const bool deep = std::max(audio.bits_per_raw_sample, av_get_exact_bits_per_sample(audio.codec_id)) > 16;
    if (one_of(container.name, {"mxf"}) || (many && one_of(container.name, {"mov", "nut", "avi"})))
        return deep ? "pcm_s24le" : "pcm_s16le";
    if (one_of(container.name, {"webm"}) || (many && one_of(container.name, {"mp4", "matroska"})))
        return "libopus";
    if (one_of(container.name, {"matroska"}) && always_lossless(audio.codec_id))
        return "flac";
    if (is_quicktime(container) ||
        one_of(container.name, {"matroska", "mpegts", "rtp_mpegts", "flv", "rtsp", "nut"}))
        return "aac";
    return is_program_stream(container) && audio.ch_layout.nb_channels > 2 ? "ac3" : nullptr;
}

/// PCM and Opus hold any number of channels. Other encoders get a layout that every player knows.
void choose_layout(AVChannelLayout& layout, const AVCodec& codec, const AVChannelLayout& input) {
    int channels = input.nb_channels;
    if (channels > most_surround_channels &&
        (codec.id == AV_CODEC_ID_OPUS || std::string_view(codec.name).starts_with("pcm_"))) {
        layout = {.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = channels};
        return;
    }
    // A layout without a bass channel would drop the one of 2.1, 3.1 and 4.1.
    if (channels > 2 && av_channel_layout_index_from_channel(&input, AV_CHAN_LOW_FREQUENCY) >= 0)
        channels = std::max(channels, 6);
    const int most = one_of(codec.id, {AV_CODEC_ID_MP2, AV_CODEC_ID_MP3}) ? 2
                     : codec.id == AV_CODEC_ID_AC3                        ? 6
                                                                          : most_surround_channels;
    constexpr std::array names{"mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1"};
    av_channel_layout_from_string(&layout, names.at(std::min(channels, most) - 1));
}

Encoder open_audio_encoder(const AVCodecParameters& audio, const AVOutputFormat& container,
                           const std::string& output) {
    const char* name = audio_encoder_name(container, audio);
    const AVCodec* codec =
        name ? avcodec_find_encoder_by_name(name) : avcodec_find_encoder(container.audio_codec);
    if (!codec || audio.sample_rate <= 0 || audio.ch_layout.nb_channels <= 0 ||
        audio.ch_layout.nb_channels >= 64)
        throw Error("{} holds no such sound", output);
    const EncoderAbilities abilities = abilities_of(*codec);
    OwnedCodec context(allocated(avcodec_alloc_context3(codec)));
    context->sample_fmt = std::ranges::max(abilities.sample_formats, {}, av_get_bytes_per_sample);
    context->sample_rate = one_of(container.name, {"mxf"}) ? 48'000 : audio.sample_rate;
    if (!abilities.sample_rates.empty())
        context->sample_rate = std::ranges::min(abilities.sample_rates, {}, [&](int rate) {
            return std::pair(rate < audio.sample_rate, std::abs(rate - audio.sample_rate));
        });
    context->time_base = {1, context->sample_rate};
    choose_layout(context->ch_layout, *codec, audio.ch_layout);
    const int channels = context->ch_layout.nb_channels;
    context->bit_rate = std::int64_t{channels} * std::min(96'000, 4 * context->sample_rate);
    if (codec->id == AV_CODEC_ID_AC3)
        context->bit_rate = std::min<std::int64_t>(context->bit_rate, 448'000); // The most on a DVD.
    Tags settings;
    if (codec->id == AV_CODEC_ID_OPUS && channels > most_surround_channels)
        settings["mapping_family"] = "255"; // Channels without speakers' positions.
    if (codec->id == AV_CODEC_ID_AAC && channels > 6 && is_transport_stream(container) &&
        aac_layouts_outgrow_adts)
        settings["aac_pce"] = "1"; // The layout is described inside the audio instead.
    return {std::move(context), settings, container, output};
}

/// libavfilter wants a speaker for each channel. Where a layout names none, any will do.
std::uint64_t speakers_of(const AVChannelLayout& layout) {
    return layout.order == AV_CHANNEL_ORDER_NATIVE ? layout.u.mask : ~0ULL >> (64 - layout.nb_channels);
}

/// Labels a frame's channels for a graph, and returns the filter that takes them to `output`. Surround
/// audio is mixed by the speakers' positions. Other channels keep their numbers.
std::string prepare_channels(AVChannelLayout& input, const AVChannelLayout& output) {
    const int channels = input.nb_channels;
    const bool labelled = input.order == AV_CHANNEL_ORDER_NATIVE;
    if (channels <= most_surround_channels && (labelled || channels != output.nb_channels)) {
        if (!labelled)
            av_channel_layout_default(&input, channels);
        return "anull";
    }
    av_channel_layout_from_mask(&input, speakers_of(input));
    std::string filter = fmt::format("channelmap=channel_layout={:#x}:map=0", speakers_of(output));
    for (int channel = 1; channel < output.nb_channels; ++channel)
        filter += fmt::format("|{}", channel);
    return filter;
}

class AudioConverter final : public TrackCopier {
public:
    AudioConverter(const Track& track, const AVOutputFormat& container, Cut cut, const std::string& output)
        : output_(output), time_base_(track.time_base), decoder_(track, output),
          encoder_(open_audio_encoder(*track.codec, container, output)), format_(encoder_.context()),
          end_(cut.end ? to_ticks(*cut.end, format_.time_base) : INT64_MAX) {}

    [[nodiscard]] Track track() const override { return encoder_.track(); }

    Packets copy(const AVPacket& packet) override {
        decode(&packet);
        return std::exchange(ready_, {});
    }

    Packets drain() override {
        decode(nullptr);
        if (graph_)
            convert(nullptr);
        encode(nullptr);
        return std::exchange(ready_, {});
    }

private:
    void decode(const AVPacket* packet) {
        decoder_.send(packet);
        while (const OwnedFrame frame = decoder_.receive()) {
            const Time time = frame->pts == AV_NOPTS_VALUE ? decoded_until_ : to_time(frame->pts, time_base_);
            const bool resumes = !graph_ || time - decoded_until_ > longest_silence;
            const std::string channels = prepare_channels(frame->ch_layout, format_.ch_layout);
            const std::string input = fmt::format(
                "abuffer=time_base=1/{0}:sample_rate={0}:sample_fmt={1}:channel_layout={2:#x},{3}",
                frame->sample_rate, frame->format, speakers_of(frame->ch_layout), channels);
            if (std::exchange(input_, input) != input || resumes)
                open_graph(frame->sample_rate, resumes ? std::max(time, Time{}) : encoded_until_);
            frame->pts = to_ticks(time, {1, frame->sample_rate});
            decoded_until_ = time + to_time(frame->nb_samples, {1, frame->sample_rate});
            convert(frame.get());
        }
    }

    /// The first sample that comes out is at `start`.
    void open_graph(int input_rate, Time start) {
        graph_.emplace(fmt::format("{},atrim=start_pts=0,aresample=async=1:min_hard_comp={}:first_pts={},"
                                   "aformat=sample_fmts={}:sample_rates={}:channel_layouts={:#x},"
                                   "atrim=end_pts={},asetnsamples=n={}:p=0",
                                   input_, to_seconds(most_drift), to_ticks(start, {1, input_rate}),
                                   av_get_sample_fmt_name(format_.sample_fmt), format_.sample_rate,
                                   speakers_of(format_.ch_layout), end_,
                                   format_.frame_size > 0 ? format_.frame_size : 1024),
                       "the audio for " + output_);
    }

    void convert(AVFrame* frame) {
        graph_->send(frame);
        while (const OwnedFrame converted = graph_->receive()) {
            encoded_until_ = to_time(converted->pts + converted->nb_samples, format_.time_base);
            converted->ch_layout = format_.ch_layout;
            encode(converted.get());
        }
    }

    void encode(const AVFrame* frame) {
        std::ranges::move(encoder_.encode(frame), std::back_inserter(ready_));
    }

    const std::string output_;
    const AVRational time_base_; ///< The input's.
    Decoder decoder_;
    Encoder encoder_;
    const AVCodecContext& format_;
    const std::int64_t end_;
    std::string input_; ///< The graph's first filters, which describe the frames that it takes.
    std::optional<FilterGraph> graph_;
    Time decoded_until_{};
    Time encoded_until_{};
    Packets ready_;
};

} // namespace

std::unique_ptr<TrackCopier> convert_audio(const Track& track, const AVOutputFormat& container, Cut cut,
                                           const std::string& output) {
    return std::make_unique<AudioConverter>(track, container, cut, output);
}

} // namespace pixelmill
