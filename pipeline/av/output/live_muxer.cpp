#include "av/output/live_muxer.hpp"

#include "av/location.hpp"
#include "av/output/container.hpp"
#include "av/output/muxer.hpp"
#include "av/output/track_copier.hpp"
#include "core/error.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

const Tags live_muxer_settings{
    {"flush_packets", "1"},
    {"movflags", "frag_keyframe+empty_moov+default_base_moof"},
    {"frag_duration", "500000"},
    {"cluster_time_limit", "500"},
    {"flvflags", "no_duration_filesize"},
    {"mpegts_flags", "initial_discontinuity"},
    {"omit_video_pes_length", "0"}, // Otherwise a reader sees a frame end only when the next one starts.
    {"write_index", "0"},           // It would grow for ever.
    {"rtsp_transport", "tcp"},
    {"tcp_nodelay", "1"},
    {"strict", "unofficial"},
};

std::unique_ptr<TrackCopier> live_audio_carrier(const Track& audio, const AVOutputFormat& format,
                                                const std::string& output) {
    // MP4's header describes AC-3 by its first packet, and a live header cannot wait for one.
    if (is_quicktime(format) && one_of(audio.codec->codec_id, {AV_CODEC_ID_AC3, AV_CODEC_ID_EAC3}))
        return convert_audio(audio, format, {}, output);
    return make_track_copier(audio, format, {}, output);
}

} // namespace

std::string live_format_for(const std::string& location, const std::string& format) {
    std::string name = find_container(format, location).name;
    const bool recording = format.empty() && url_scheme(location).empty();
    if (recording && !one_of(name, {"mp4", "mov", "matroska", "webm", "mpegts", "flv", "nut"}))
        throw UsageError("a recording's name ends in .mp4, .mov, .mkv, .webm, .ts, .flv or .nut");
    return name;
}

bool interchangeable(const Track* one, const Track* other) {
    const auto essence = [](const AVCodecParameters& codec) {
        return std::tuple(codec.codec_id, codec.format, codec.width, codec.height, codec.sample_rate,
                          codec.ch_layout.nb_channels);
    };
    return one && other ? essence(*one->codec) == essence(*other->codec) : one == other;
}

struct LiveMuxer::Parts {
    Muxer muxer;
    std::unique_ptr<TrackCopier> sound;
    std::int64_t last_sound = -1;

    explicit Parts(MuxerOptions options) : muxer(std::move(options)) {}

    void write_sound(Packets packets) {
        for (OwnedPacket& packet : packets)
            if (packet->dts >= 0) // An encoder's lead-in would shift the picture too.
                muxer.write(1, std::move(packet));
    }
};

LiveMuxer::LiveMuxer(const LiveTarget& target, std::shared_ptr<const LiveTracks> tracks, Time origin,
                     const std::stop_token& stop)
    : tracks_(std::move(tracks)), origin_(origin) {
    const AVOutputFormat& format = find_container(target.format, {});
    parts_ = std::make_unique<Parts>(MuxerOptions{.format = &format,
                                                  .url = target.url,
                                                  .name = target.name,
                                                  .settings = live_muxer_settings,
                                                  .tls_options = target.tls_options,
                                                  .interleave = false,
                                                  .timeout = std::chrono::seconds(5),
                                                  .stop = stop});
    parts_->muxer.add(*tracks_->video);
    if (target.audio && tracks_->sound &&
        (parts_->sound = live_audio_carrier(*tracks_->sound, format, target.name)))
        parts_->muxer.add(parts_->sound->track());
    parts_->muxer.start();
}

LiveMuxer::~LiveMuxer() {
    try {
        if (parts_->sound)
            parts_->write_sound(parts_->sound->drain());
        parts_->muxer.finish();
    } catch (const Error& error) { // What has been written plays without it.
        spdlog::debug("{}", error.what());
    }
}

void LiveMuxer::write(const LivePacket& packet) {
    OwnedPacket data = share_packet(*packet.packet->data);
    const std::int64_t shift = to_ticks(origin_, data->time_base);
    data->pts -= shift;
    data->dts -= shift;
    if (packet.kind != LivePacket::Kind::sound)
        return parts_->muxer.write(0, std::move(data));

    const std::int64_t time = to_time(data->pts, data->time_base).count();
    if (!parts_->sound || time <= parts_->last_sound ||
        !interchangeable(packet.tracks->sound.get(), tracks_->sound.get()))
        return;
    parts_->last_sound = time;
    parts_->write_sound(parts_->sound->carry(*data));
}

std::string LiveMuxer::take_bytes() {
    return parts_->muxer.take_bytes();
}

} // namespace pixelmill
