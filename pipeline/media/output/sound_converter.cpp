#include "core/error.hpp"
#include "media/decoder.hpp"
#include "media/libav_versions.hpp"
#include "media/output/carrier.hpp"
#include "media/output/container.hpp"

extern "C" {
#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>
}

#include <algorithm>
#include <utility>

namespace pixelmill {
namespace {

/// Sound that is further than this from where its timestamps put it gets silence, or loses samples.
constexpr Time most_drift = std::chrono::milliseconds(30);
/// A longer pause stays a gap in the timestamps.
constexpr Time longest_silence = std::chrono::seconds(60);

const AVCodec* sound_encoder_for(const AVOutputFormat& container, const AVCodecParameters& sound) {
    if (one_of(container.name, {"webm"}))
        return avcodec_find_encoder_by_name("libopus");
    if (one_of(container.name, {"matroska"}) && always_lossless(sound.codec_id))
        return avcodec_find_encoder(AV_CODEC_ID_FLAC);
    if (is_quicktime(container) ||
        one_of(container.name, {"matroska", "mpegts", "rtp_mpegts", "flv", "rtsp", "nut"}))
        return avcodec_find_encoder(AV_CODEC_ID_AAC);
    return avcodec_find_encoder(container.audio_codec);
}

/// The layouts that every surround encoder takes.
void choose_layout(AVChannelLayout& layout, const AVCodec& codec, int channels) {
    constexpr std::array names{"mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1"};
    if (one_of(codec.id, {AV_CODEC_ID_MP2, AV_CODEC_ID_MP3}))
        channels = std::min(channels, 2);
    av_channel_layout_from_string(&layout, names[std::clamp<int>(channels, 1, names.size()) - 1]);
}

Encoder open_sound_encoder(const AVCodecParameters& sound, const AVOutputFormat& container,
                           const std::string& output) {
    const AVCodec* codec = sound_encoder_for(container, sound);
    if (!codec || sound.sample_rate <= 0 || sound.ch_layout.nb_channels <= 0)
        throw Error("{} holds no such sound", output);
    const EncoderAbilities abilities = abilities_of(*codec);
    OwnedCodec context(allocated(avcodec_alloc_context3(codec)));
    context->sample_fmt = std::ranges::max(abilities.sample_formats, {}, av_get_bytes_per_sample);
    context->sample_rate = one_of(container.name, {"mxf"}) ? 48'000 : sound.sample_rate;
    if (!abilities.sample_rates.empty())
        context->sample_rate = std::ranges::min(abilities.sample_rates, {}, [&](int rate) {
            return std::pair(rate < sound.sample_rate, std::abs(rate - sound.sample_rate));
        });
    context->time_base = {1, context->sample_rate};
    choose_layout(context->ch_layout, *codec, sound.ch_layout.nb_channels);
    context->bit_rate =
        std::int64_t{context->ch_layout.nb_channels} * std::min(96'000, 4 * context->sample_rate);
    return {std::move(context), {}, container, output};
}

class SoundConverter final : public Carrier {
public:
    SoundConverter(const Track& track, const AVOutputFormat& container, Cut cut, const std::string& output)
        : output_(output), time_base_(track.time_base), decoder_(track, output),
          encoder_(open_sound_encoder(*track.codec, container, output)), format_(encoder_.context()),
          end_(cut.end ? to_ticks(*cut.end, format_.time_base) : INT64_MAX),
          waiting_(allocated(av_audio_fifo_alloc(format_.sample_fmt, format_.ch_layout.nb_channels, 1))) {}

    [[nodiscard]] Track track() const override { return encoder_.track(); }

    Packets carry(const AVPacket& packet) override {
        decode(&packet);
        return std::exchange(ready_, {});
    }

    Packets drain() override {
        decode(nullptr);
        if (swr_is_initialized(resampler_.get()))
            append(*resample(nullptr));
        encode_waiting(1);
        collect(encoder_.encode(nullptr));
        return std::exchange(ready_, {});
    }

private:
    void require(int result) const { check(result, "cannot convert the sound for", output_); }

    void collect(Packets packets) { std::ranges::move(packets, std::back_inserter(ready_)); }

    [[nodiscard]] OwnedFrame frame_of(int samples) const {
        OwnedFrame frame = make_frame();
        frame->format = format_.sample_fmt;
        frame->sample_rate = format_.sample_rate;
        frame->nb_samples = samples;
        require(av_channel_layout_copy(&frame->ch_layout, &format_.ch_layout));
        if (samples > 0)
            require(av_frame_get_buffer(frame.get(), 0));
        return frame;
    }

    OwnedFrame resample(AVFrame* input) {
        if (input && input->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC)
            av_channel_layout_default(&input->ch_layout, input->ch_layout.nb_channels);
        OwnedFrame output = frame_of(0);
        int result = swr_convert_frame(resampler_.get(), output.get(), input);
        if (result == AVERROR_INPUT_CHANGED) {
            swr_close(resampler_.get());
            result = swr_convert_frame(resampler_.get(), output.get(), input);
        }
        require(result);
        return output;
    }

    void decode(const AVPacket* packet) {
        decoder_.send(packet);
        while (const OwnedFrame frame = decoder_.receive())
            if (frame->pts == AV_NOPTS_VALUE ||
                catch_up(av_rescale_q(frame->pts, time_base_, format_.time_base)))
                append(*resample(frame.get()));
    }

    /// Makes `time` the next sample's. Returns false if the sound is already past it.
    bool catch_up(std::int64_t time) {
        const std::int64_t gap = position_ ? time - *position_ - av_audio_fifo_size(waiting_.get()) : 0;
        const Time length = to_time(gap, format_.time_base);
        if (!position_ || length > longest_silence) {
            position_ = time - av_audio_fifo_size(waiting_.get());
        } else if (length > most_drift) {
            const OwnedFrame silence = frame_of(static_cast<int>(gap));
            av_samples_set_silence(silence->extended_data, 0, silence->nb_samples,
                                   format_.ch_layout.nb_channels, format_.sample_fmt);
            append(*silence);
        }
        return length > -most_drift;
    }

    void append(const AVFrame& frame) {
        require(av_audio_fifo_write(waiting_.get(), reinterpret_cast<void**>(frame.extended_data),
                                    frame.nb_samples));
        const std::int64_t first = position_.value_or(0);
        const auto early = std::clamp<std::int64_t>(-first, 0, av_audio_fifo_size(waiting_.get()));
        av_audio_fifo_drain(waiting_.get(), static_cast<int>(early));
        position_ = first + early;
        encode_waiting(block());
    }

    [[nodiscard]] int block() const { return format_.frame_size > 0 ? format_.frame_size : 1024; }

    void encode_waiting(int at_least) {
        while (av_audio_fifo_size(waiting_.get()) >= at_least && *position_ < end_) {
            const auto samples =
                std::min<std::int64_t>({av_audio_fifo_size(waiting_.get()), block(), end_ - *position_});
            const OwnedFrame frame = frame_of(static_cast<int>(samples));
            av_audio_fifo_read(waiting_.get(), reinterpret_cast<void**>(frame->extended_data),
                               frame->nb_samples);
            frame->pts = std::exchange(*position_, *position_ + samples);
            collect(encoder_.encode(frame.get()));
        }
    }

    struct FreeFifo {
        void operator()(AVAudioFifo* fifo) const { av_audio_fifo_free(fifo); }
    };

    const std::string output_;
    const AVRational time_base_; ///< The input's.
    Decoder decoder_;
    Encoder encoder_;
    const AVCodecContext& format_;
    const std::int64_t end_;
    const Owned<SwrContext, swr_free> resampler_{allocated(swr_alloc())};
    const std::unique_ptr<AVAudioFifo, FreeFifo> waiting_;
    std::optional<std::int64_t> position_; ///< Of the first sample that waits.
    Packets ready_;
};

} // namespace

std::unique_ptr<Carrier> convert_sound(const Track& track, const AVOutputFormat& container, Cut cut,
                                       const std::string& output) {
    return std::make_unique<SoundConverter>(track, container, cut, output);
}

} // namespace pixelmill
