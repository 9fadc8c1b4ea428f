#include "av/output/track_copier.hpp"

#include "av/aac.hpp"
#include "av/output/container.hpp"
#include "core/error.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

/// The most priming that an encoder puts before the first sample. Earlier audio was hidden by an edit list.
constexpr Time longest_priming = std::chrono::milliseconds(50);

class CopiedTrack final : public TrackCopier {
public:
    CopiedTrack(Track track, const AVOutputFormat& container, Cut cut)
        : track_(std::move(track)), cut_(cut), hides_priming_(is_quicktime(container)) {
        if (track_.codec->codec_id == AV_CODEC_ID_AAC && !is_transport_stream(container))
            adts_.emplace(*track_.codec);
    }

    [[nodiscard]] Track track() const override { return track_; }

    Packets copy(const AVPacket& packet) override {
        OwnedPacket copy = share_packet(packet);
        const bool audio = track_.codec->codec_type == AVMEDIA_TYPE_AUDIO;
        Packets packets;
        if (adts_ && !adts_->strip(*copy))
            return packets;
        if (!audio ? clip_to(cut_, *copy) : sample_bytes() > 0 ? cut_samples(*copy) : cut_coded_audio(*copy))
            packets.push_back(std::move(copy));
        return packets;
    }

private:
    /// The size of one sample of all channels, for plain PCM. Otherwise 0.
    [[nodiscard]] int sample_bytes() const {
        const AVCodecParameters& codec = *track_.codec;
        const std::string_view name = avcodec_get_name(codec.codec_id);
        if (!name.starts_with("pcm_") || name.ends_with("_planar"))
            return 0;
        return av_get_exact_bits_per_sample(codec.codec_id) / 8 * codec.ch_layout.nb_channels;
    }

    bool cut_samples(AVPacket& packet) const {
        const AVRational sample{1, track_.codec->sample_rate};
        const std::int64_t first = av_rescale_q(packet.pts, packet.time_base, sample);
        packet.time_base = sample;
        packet.pts = packet.dts = first;
        packet.duration = packet.size / sample_bytes();
        if (!clip_to(cut_, packet))
            return false;
        packet.data += (packet.pts - first) * sample_bytes();
        packet.size = static_cast<int>(packet.duration * sample_bytes());
        return true;
    }

    /// Audio before time 0 that the container cannot hide would delay the whole file.
    bool cut_coded_audio(AVPacket& packet) const {
        const Time earliest = cut_.at_start ? Time{} : -longest_priming;
        if (!hides_priming_ && to_time(packet.pts, packet.time_base) < earliest)
            return false;
        if (!cut_.end)
            return true;
        const std::int64_t left = to_ticks(*cut_.end, packet.time_base) - packet.pts;
        packet.duration = std::min(packet.duration, left);
        return left > 0;
    }

    const Track track_;
    const Cut cut_;
    const bool hides_priming_;
    std::optional<AdtsStripper> adts_;
};

} // namespace

bool clip_to(const Cut& cut, AVPacket& packet) {
    const std::int64_t limit = cut.end ? to_ticks(*cut.end, packet.time_base) : INT64_MAX;
    const std::int64_t end = std::min(packet.pts + packet.duration, limit);
    if (packet.pts >= limit || (packet.pts < 0 && end <= 0))
        return false;
    packet.pts = packet.dts = std::max<std::int64_t>(packet.pts, 0);
    packet.duration = end - packet.pts;
    return true;
}

std::unique_ptr<TrackCopier> make_track_copier(const Track& track, const AVOutputFormat& container, Cut cut,
                                               const std::string& output) {
    if (holds(container, track))
        return std::make_unique<CopiedTrack>(track, container, cut);
    try {
        if (track.codec->codec_type == AVMEDIA_TYPE_AUDIO)
            return convert_audio(track, container, cut, output);
        if (track.codec->codec_type == AVMEDIA_TYPE_SUBTITLE)
            return convert_subtitles(track, container, cut, output);
    } catch (const Error& error) {
        spdlog::debug("{}", error.what());
    }
    return nullptr;
}

} // namespace pixelmill
