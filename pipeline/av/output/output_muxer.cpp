#include "av/output/output_muxer.hpp"

#include "av/output/container.hpp"
#include "av/output/metadata.hpp"
#include "av/output/muxer.hpp"
#include "av/output/spatial_boxes.hpp"
#include "av/output/track_copier.hpp"
#include "av/url.hpp"
#include "core/error.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace pixelmill {
namespace {

constexpr int video_index = 0;

// How long one call may wait for the other side.
constexpr Time live_timeout = std::chrono::seconds(5);
constexpr Time network_timeout = std::chrono::seconds(30);

const Tags live_muxer_settings{
    {"flush_packets", "1"},
    {"movflags", "frag_keyframe+empty_moov+default_base_moof"},
    {"frag_duration", "500000"},
    {"cluster_time_limit", "500"},
    {"flvflags", "no_duration_filesize"},
    {"mpegts_flags", "initial_discontinuity"},
    {"omit_video_pes_length", "0"}, // Otherwise a reader sees a frame end only when the next one starts.
    {"write_index", "0"},           // The index would grow for ever.
    {"rtsp_transport", "tcp"},
    {"tcp_nodelay", "1"},
    {"strict", "unofficial"},
};

std::shared_ptr<const ContainerInfo> contents_to_copy(const SourceInfo& source, bool masked) {
    const ContainerInfo input = source.container_info ? *source.container_info : ContainerInfo{};
    return std::make_shared<ContainerInfo>(masked ? without_pictures(input, source.name) : input);
}

SourceInfo source_with(const LiveTracks& tracks) {
    const auto contents = std::make_shared<ContainerInfo>();
    if (tracks.audio)
        contents->others.push_back(*tracks.audio);
    return {.live = true, .container_info = contents};
}

} // namespace

/// Any track but the video: audio, subtitles, data, an attachment or cover art.
struct OutputMuxer::SideTrack {
    int input_index = 0;
    int output_index = -1;
    Track track;                         ///< As it is written.
    std::unique_ptr<TrackCopier> copier; ///< Null for cover art.
    Packets pending;                     ///< They collect here until the header has been written.

    void queue(Packets packets) { std::ranges::move(packets, std::back_inserter(pending)); }
};

OutputMuxer::OutputMuxer(const OutputOptions& options, const SourceInfo& source, std::stop_token stop)
    : live_profile_(options.profile == OutputProfile::live), live_source_(source.live),
      container_(container_of(options)), input_(contents_to_copy(source, options.masked)),
      stop_(std::move(stop)), destination_(options, source, container_.flags & AVFMT_NOFILE) {
    if (source.first_format && !source.first_format->colour.hdr())
        icc_profile_ = source.first_format->colour.icc_profile;
    for (const Track& track : input_->others)
        if (options.audio || track.codec->codec_type != AVMEDIA_TYPE_AUDIO)
            add_side_track(track);
    if (!input_->chapters.empty() && !is_quicktime(container_) && !is_matroska(container_))
        warn(fmt::format("leaving out the chapters, which {} cannot hold", container_.name));
}

OutputMuxer::OutputMuxer(const OutputOptions& options, std::shared_ptr<const LiveTracks> tracks, Time origin,
                         std::stop_token stop)
    : OutputMuxer(options, source_with(*tracks), std::move(stop)) {
    live_tracks_ = std::move(tracks);
    origin_ = origin;
    start(*live_tracks_->video);
}

OutputMuxer::~OutputMuxer() {
    try {
        if (live_profile_ && muxer_)
            finish();
    } catch (const Error& error) { // What has been written plays without the trailer.
        spdlog::debug("{}", error.what());
    }
}

/// A live stream opens a container for every reader and every recorded file, and would warn each time.
void OutputMuxer::warn(const std::string& message) const {
    spdlog::log(live_profile_ ? spdlog::level::debug : spdlog::level::warn, "{}: {}", destination_.name(),
                message);
}

/// Whether this is live MP4 that goes straight to a viewer.
bool OutputMuxer::for_browsers() const {
    return live_profile_ && is_quicktime(container_) && destination_.url().empty();
}

void OutputMuxer::add_side_track(const Track& input) {
    SideTrack side{.input_index = input.index};
    if (input.cover) {
        side.track = cover_art_for(container_, input).value_or(Track{});
        if (side.track.cover) {
            AVPacket& picture = *side.pending.emplace_back(share_packet(*input.cover));
            picture.pts = picture.dts = 0;
            picture.time_base = input.time_base;
        }
    } else if (input.codec->codec_type == AVMEDIA_TYPE_VIDEO) {
        return warn(fmt::format("leaving out {}, because only one video track is filtered", input.label()));
    } else if (side_tracks_.empty() || !holds_one_side_track(container_)) {
        const Cut cut{.at_start = input_->cut_at_start, .end = input_->cut_at_end};
        // MP4's header describes AC-3 by its first packet, and a live header cannot wait for one.
        const AVCodecID codec = input.codec->codec_id;
        const bool convert = (live_profile_ && is_quicktime(container_) &&
                              one_of(codec, {AV_CODEC_ID_AC3, AV_CODEC_ID_EAC3})) ||
                             (for_browsers() && !one_of(codec, {AV_CODEC_ID_AAC, AV_CODEC_ID_OPUS}));
        side.copier =
            (convert ? convert_audio : make_track_copier)(input, container_, cut, destination_.name());
        if (side.copier)
            side.track = with_tags_of(side.copier->track(), input);
    }
    if (!side.track.codec)
        return warn(fmt::format("leaving out {}, which {} cannot hold", input.label(), container_.name));

    const AVCodecParameters& written = *side.track.codec;
    if (!live_profile_ && !input.cover && written.codec_id != input.codec->codec_id)
        spdlog::info("{}: converting {} to {}", destination_.name(), input.label(),
                     avcodec_get_name(written.codec_id));
    const int before = input.codec->ch_layout.nb_channels;
    const int after = written.ch_layout.nb_channels;
    if (after < before && before > most_surround_channels)
        warn(fmt::format("leaving out channels {} to {} of {}; .mov, .mkv and .mp4 hold them all", after + 1,
                         before, input.label()));
    else if (after < before)
        warn(fmt::format("mixing the {} channels of {} down to {}", before, input.label(), after));
    side_tracks_.push_back(std::move(side));
}

Tags OutputMuxer::muxer_settings(const Track& video) const {
    if (live_profile_) {
        Tags settings = live_muxer_settings;
        if (for_browsers()) // A viewer sees a fragment only once it is whole.
            settings["frag_duration"] = "100000";
        return settings;
    }
    Tags settings{{"rtsp_transport", "tcp"},
                  {"hls_list_size", live_source_ ? "5" : "0"},
                  {"default_mode", "passthrough"}};
    // While the muxer waits for the next subtitle, it holds up to this much of the other tracks in memory.
    if (live_source_ || codec_is(video.codec->codec_id, AV_CODEC_PROP_INTRA_ONLY))
        settings["max_interleave_delta"] = "1000000";
    if (one_of(container_.name, {"yuv4mpegpipe"}) || is_quicktime(container_))
        settings["strict"] = "unofficial"; // For more than 8 bits, and for the projection of 360° video.
    if (!is_quicktime(container_))
        return settings;

    std::string& flags = settings["movflags"];
    flags = destination_.seekable() ? "faststart" : "frag_keyframe+delay_moov+default_base_moof";
    const bool cover = std::ranges::any_of(side_tracks_, [](const auto& side) { return !!side.track.cover; });
    if (!cover && needs_free_form_tags(tags_to_copy(input_->metadata)))
        flags += "+use_metadata_tags";
    if (icc_profile_)
        flags += "+write_colr+prefer_icc";
    // Edit lists count in this time base. The default one would move the video by up to a millisecond.
    settings["movie_timescale"] = std::to_string(video.time_base.den * (1 + 9999 / video.time_base.den));
    return settings;
}

void OutputMuxer::start(const Track& video) {
    const std::scoped_lock lock(mutex_);
    MuxerOptions options{.format = &container_,
                         .url = destination_.url(),
                         .name = destination_.name(),
                         .settings = muxer_settings(video),
                         .tls_options = destination_.tls_options(),
                         .interleave = !live_profile_,
                         .stop = stop_};
    if (live_profile_ || !url_scheme(options.url).empty())
        options.timeout = live_profile_ ? live_timeout : network_timeout;
    auto muxer = std::make_unique<Muxer>(std::move(options));

    Track tagged = with_tags_of(video, input_->video);
    if (SpatialBoxes::needed(container_, tagged) && destination_.seekable())
        spatial_boxes_ = std::make_unique<SpatialBoxes>(tagged);
    else if (SpatialBoxes::needed(container_, tagged))
        warn("leaving out the 360° and stereo tags, which mov holds only in a file");
    if (icc_profile_ && is_quicktime(container_))
        tagged.side_data[AV_PKT_DATA_ICC_PROFILE] = *icc_profile_;
    else if (icc_profile_ &&
             !one_of(video.codec->codec_id, {AV_CODEC_ID_PNG, AV_CODEC_ID_APNG, AV_CODEC_ID_MJPEG}))
        warn("leaving out the video's ICC profile, which mp4 and mov can hold");
    muxer->add(tagged);
    for (SideTrack& side : side_tracks_)
        side.output_index = muxer->add(side.track);
    muxer->set_metadata(tags_to_copy(input_->metadata), input_->chapters);
    muxer->start();
    muxer_ = std::move(muxer);
    for (SideTrack& side : side_tracks_)
        write_pending(side);
}

Muxer& OutputMuxer::started() {
    if (!muxer_)
        throw Error("cannot write {}: its header has not been written", destination_.name());
    return *muxer_;
}

void OutputMuxer::write_pending(SideTrack& track) {
    if (!muxer_)
        return;
    for (OwnedPacket& packet : std::exchange(track.pending, {}))
        // A live container cannot hide an audio encoder's priming samples, so they would delay the video.
        if (!live_profile_ || packet->dts >= 0)
            muxer_->write(track.output_index, std::move(packet));
}

void OutputMuxer::write_video(Packet packet) {
    const std::scoped_lock lock(mutex_);
    started().write(video_index, std::move(packet.data));
}

void OutputMuxer::write_packet(const Packet& packet) {
    const std::scoped_lock lock(mutex_);
    const auto side = std::ranges::find(side_tracks_, packet.data->stream_index, &SideTrack::input_index);
    if (side == side_tracks_.end() || !side->copier)
        return;
    side->queue(side->copier->copy(*packet.data));
    write_pending(*side);
}

void OutputMuxer::write(const LivePacket& packet) {
    Packet shifted{share_packet(*packet.packet->data)};
    AVPacket& data = *shifted.data;
    const std::int64_t shift = to_ticks(origin_, data.time_base);
    data.pts -= shift;
    data.dts -= shift;
    if (packet.kind != LivePacket::Kind::audio)
        return write_video(std::move(shifted));

    const Time time = to_time(data.pts, data.time_base);
    if (side_tracks_.empty() || time <= last_audio_ ||
        !interchangeable(packet.tracks->audio.get(), live_tracks_->audio.get()))
        return;
    last_audio_ = time;
    data.stream_index = side_tracks_.front().input_index; // A new connection may number its tracks otherwise.
    write_packet(shifted);
}

void OutputMuxer::finish() {
    const std::scoped_lock lock(mutex_);
    for (SideTrack& side : side_tracks_) {
        side.queue(side.copier ? side.copier->drain() : Packets());
        write_pending(side);
    }
    started().finish();
    if (spatial_boxes_)
        spatial_boxes_->write_into(destination_.pending_file());
    destination_.commit();
}

std::string OutputMuxer::take_bytes() {
    const std::scoped_lock lock(mutex_);
    return started().take_bytes();
}

std::string live_format_for(const std::string& location, const std::string& format) {
    std::string name = find_container(format, location).name;
    const bool recording = format.empty() && url_scheme(location).empty();
    if (recording && !one_of(name, {"mp4", "mov", "matroska", "webm", "mpegts", "flv", "nut"}))
        throw UsageError("a recording's name ends in .mp4, .mov, .mkv, .webm, .ts, .flv or .nut");
    return name;
}

} // namespace pixelmill
