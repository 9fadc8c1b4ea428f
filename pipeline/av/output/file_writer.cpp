#include "av/output/file_writer.hpp"

#include "av/location.hpp"
#include "av/output/container.hpp"
#include "av/output/embedded_pictures.hpp"
#include "av/output/metadata.hpp"
#include "core/text.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace pixelmill {
namespace {

constexpr int video_index = 0;
constexpr Time network_timeout = std::chrono::seconds(30);

void warn_of_fewer_channels(const std::string& output, const Track& input, const Track& written) {
    const int before = input.codec->ch_layout.nb_channels;
    const int after = written.codec->ch_layout.nb_channels;
    if (after < before && before > most_surround_channels)
        spdlog::warn("{}: leaving out channels {} to {} of {}; .mov, .mkv and .mp4 hold them all", output,
                     after + 1, before, input.label());
    else if (after < before)
        spdlog::warn("{}: mixing the {} channels of {} down to {}", output, before, input.label(), after);
}

std::shared_ptr<const ContainerInfo> copied_from(const SourceInfo& source, const OutputOptions& options) {
    const ContainerInfo input = source.container_info ? *source.container_info : ContainerInfo{};
    return std::make_shared<ContainerInfo>(options.masked ? without_pictures(input, source.name) : input);
}

} // namespace

FileWriter::FileWriter(const OutputOptions& options, const AVOutputFormat& container,
                       const SourceInfo& source)
    : container_(container), container_info_(copied_from(source, options)), live_(source.live),
      destination_(options, source, container.flags & AVFMT_NOFILE) {
    if (source.first_format && !source.first_format->colour.hdr())
        icc_profile_ = source.first_format->colour.icc_profile;
    for (const Track& track : container_info_->others) {
        if (options.audio || track.codec->codec_type != AVMEDIA_TYPE_AUDIO)
            board(track);
    }
    if (!container_info_->chapters.empty() && !is_quicktime(container) && !is_matroska(container))
        spdlog::warn("{}: leaving out the chapters, which {} cannot hold", name(), container.name);
}

void FileWriter::board(const Track& track) {
    OutputTrack output_track;
    if (track.cover) {
        output_track.track = cover_in(container_, track).value_or(Track{});
        if (output_track.track.cover) {
            AVPacket& picture = *output_track.early.emplace_back(share_packet(*track.cover));
            picture.pts = picture.dts = 0;
            picture.time_base = track.time_base;
        }
    } else if (track.codec->codec_type == AVMEDIA_TYPE_VIDEO) {
        spdlog::warn("{}: leaving out {}, because only one video track is filtered", name(), track.label());
        return;
    } else if (output_tracks_.empty() || !holds_one_companion(container_)) {
        const Cut cut{.at_start = container_info_->cut_at_start, .end = container_info_->cut_at_end};
        if ((output_track.copier = make_track_copier(track, container_, cut, name())))
            output_track.track = described_like(output_track.copier->track(), track);
    }

    if (!output_track.track.codec) {
        spdlog::warn("{}: leaving out {}, which {} cannot hold", name(), track.label(), container_.name);
        return;
    }
    if (const AVCodecID codec = output_track.track.codec->codec_id;
        !track.cover && codec != track.codec->codec_id)
        spdlog::info("{}: converting {} to {}", name(), track.label(), avcodec_get_name(codec));
    warn_of_fewer_channels(name(), track, output_track.track);
    output_tracks_.emplace(track.index, std::move(output_track));
}

Tags FileWriter::muxer_settings(const Track& video) const {
    Tags settings{
        {"rtsp_transport", "tcp"}, {"hls_list_size", live_ ? "5" : "0"}, {"default_mode", "passthrough"}};
    // Subtitles make the other tracks wait this long, in memory.
    if (live_ || codec_is(video.codec->codec_id, AV_CODEC_PROP_INTRA_ONLY))
        settings["max_interleave_delta"] = "1000000";
    if (one_of(container_.name, {"yuv4mpegpipe"}) || is_quicktime(container_))
        settings["strict"] = "unofficial"; // For deep pixels, and for the projection of panoramas.
    if (!is_quicktime(container_))
        return settings;

    std::string& flags = settings["movflags"];
    flags = destination_.seekable() ? "faststart" : "frag_keyframe+delay_moov+default_base_moof";
    const bool cover =
        std::ranges::any_of(output_tracks_, [](const auto& entry) { return !!entry.second.track.cover; });
    if (!cover && needs_free_form_tags(lasting_tags(container_info_->metadata)))
        flags += "+use_metadata_tags";
    if (icc_profile_)
        flags += "+write_colr+prefer_icc";
    // Edit lists count in this clock, and so would move the picture by up to a millisecond.
    settings["movie_timescale"] = std::to_string(video.time_base.den * (1 + 9999 / video.time_base.den));
    return settings;
}

void FileWriter::start(const Track& video) {
    const std::scoped_lock lock(mutex_);
    const bool remote = !url_scheme(destination_.url()).empty();
    Muxer& muxer =
        muxer_.emplace(MuxerOptions{.format = &container_,
                                    .url = destination_.url(),
                                    .name = name(),
                                    .settings = muxer_settings(video),
                                    .tls_options = destination_.tls_options(),
                                    .timeout = remote ? std::optional(network_timeout) : std::nullopt});
    Track described = described_like(video, container_info_->video);
    if (SpatialBoxes::needed(container_, described) && destination_.seekable())
        spatial_boxes_.emplace(described);
    else if (SpatialBoxes::needed(container_, described))
        spdlog::warn("{}: leaving out the 360° and stereo tags, which mov holds only in a file", name());
    if (icc_profile_ && is_quicktime(container_))
        described.side_data[AV_PKT_DATA_ICC_PROFILE] = *icc_profile_;
    else if (icc_profile_ &&
             !one_of(video.codec->codec_id, {AV_CODEC_ID_PNG, AV_CODEC_ID_APNG, AV_CODEC_ID_MJPEG}))
        spdlog::warn("{}: leaving out the video's ICC profile, which mp4 and mov can hold", name());
    muxer.add(described);
    for (auto& [input_index, output_track] : output_tracks_)
        output_track.index = muxer.add(output_track.track);
    muxer.describe(lasting_tags(container_info_->metadata), container_info_->chapters);
    muxer.start();
    started_ = true;
    for (auto& [input_index, output_track] : output_tracks_)
        write(output_track, std::exchange(output_track.early, {}));
}

void FileWriter::write(OutputTrack& output_track, Packets packets) {
    for (OwnedPacket& packet : packets)
        if (started_)
            muxer_->write(output_track.index, std::move(packet));
        else
            output_track.early.push_back(std::move(packet));
}

void FileWriter::write(OwnedPacket video) {
    const std::scoped_lock lock(mutex_);
    muxer_.value().write(video_index, std::move(video));
}

void FileWriter::carry(const Packet& packet) {
    const std::scoped_lock lock(mutex_);
    const auto found = output_tracks_.find(packet.data->stream_index);
    if (found != output_tracks_.end() && found->second.copier)
        write(found->second, found->second.copier->carry(*packet.data));
}

void FileWriter::finish() {
    const std::scoped_lock lock(mutex_);
    for (auto& [input_index, output_track] : output_tracks_)
        if (output_track.copier)
            write(output_track, output_track.copier->drain());
    muxer_.value().finish();
    if (spatial_boxes_)
        spatial_boxes_->write_into(destination_.pending_file());
    destination_.commit();
}

} // namespace pixelmill
