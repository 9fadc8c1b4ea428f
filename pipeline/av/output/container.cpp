#include "av/output/container.hpp"

#include "av/location.hpp"
#include "av/output/muxer.hpp"
#include "core/error.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

const char* container_for_scheme(const std::string& scheme) {
    if (scheme.starts_with("rtsp"))
        return "rtsp";
    if (scheme.starts_with("rtmp"))
        return "flv";
    return scheme == "rtp" ? "rtp_mpegts" : "mpegts";
}

/// libav's tables list codecs that its muxers then refuse, so try to write a header.
bool accepts_header(const AVOutputFormat& format, const Track& track) {
    try {
        Muxer trial({.format = &format, .settings = {{"movflags", "frag_keyframe"}}});
        trial.add(track);
        trial.start();
        return true;
    } catch (const Error&) {
        return false;
    }
}

bool holds_audio_track(const AVOutputFormat& format, const Track& track) {
    const AVCodecID codec = track.codec->codec_id;
    const bool mpeg = one_of(codec, {AV_CODEC_ID_AAC, AV_CODEC_ID_MP2, AV_CODEC_ID_MP3});
    const bool dolby_or_dts = one_of(codec, {AV_CODEC_ID_AC3, AV_CODEC_ID_EAC3, AV_CODEC_ID_DTS});
    if (is_transport_stream(format)) // Its muxer takes any codec, but others become unplayable data.
        return mpeg || dolby_or_dts ||
               one_of(codec, {AV_CODEC_ID_AAC_LATM, AV_CODEC_ID_OPUS, AV_CODEC_ID_TRUEHD});
    if (one_of(format.name, {"rtsp"}))
        return mpeg || one_of(codec, {AV_CODEC_ID_OPUS, AV_CODEC_ID_PCM_ALAW, AV_CODEC_ID_PCM_MULAW});
    if (one_of(format.name, {"mp4", "dash"}))
        return (mpeg || dolby_or_dts || one_of(codec, {AV_CODEC_ID_OPUS, AV_CODEC_ID_ALAC})) &&
               accepts_header(*av_guess_format("mp4", nullptr, nullptr), track);
    // For these, libav names only the one codec that it would choose.
    if (one_of(format.name, {"mxf"}))
        return one_of(codec, {AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S24LE}) &&
               track.codec->sample_rate == 48'000;
    if (is_program_stream(format))
        return one_of(codec, {AV_CODEC_ID_MP2, AV_CODEC_ID_MP3, AV_CODEC_ID_AC3, AV_CODEC_ID_DTS,
                              AV_CODEC_ID_PCM_S16BE, AV_CODEC_ID_PCM_DVD}) &&
               accepts_header(format, track);
    if (format.audio_codec == AV_CODEC_ID_NONE || format.flags & AVFMT_NOFILE)
        return false;
    if (one_of(codec, {AV_CODEC_ID_VORBIS, AV_CODEC_ID_OPUS, AV_CODEC_ID_FLAC}) &&
        (is_quicktime(format) || counts_frames(format)))
        return false;
    const int known = avformat_query_codec(&format, codec, FF_COMPLIANCE_UNOFFICIAL);
    const bool ogg = one_of(format.name, {"ogg", "ogv"});
    return (known > 0 || (known < 0 && ogg)) && accepts_header(format, track);
}

} // namespace

const AVOutputFormat* container_for_extension(const std::string& extension) {
    const std::string name = "name" + extension;
    const char* preferred = av_match_ext(name.c_str(), "webp,heic,heif,hif,jpe,jfif") ? "image2" : nullptr;
    return av_guess_format(av_match_ext(name.c_str(), "m4v") ? "mp4" : preferred, name.c_str(), nullptr);
}

const AVOutputFormat& find_container(const std::string& name, const std::string& location,
                                     const char* fallback) {
    const std::string scheme = url_scheme(location);
    const AVOutputFormat* format = nullptr;
    if (!name.empty()) {
        format = output_format_named(name);
        if (!format && !(format = container_for_extension("." + name)))
            throw UsageError("unknown format '{}'; `ffmpeg -muxers` lists them", name);
    } else if (scheme.empty() || scheme.starts_with("http") || scheme.ends_with("ftp") || scheme == "file") {
        format = container_for_extension(std::filesystem::path(location).extension());
    }
    if (!format && (fallback || !scheme.empty()))
        format = av_guess_format(scheme.empty() ? fallback : container_for_scheme(scheme), nullptr, nullptr);
    if (!format)
        throw UsageError("cannot tell a format from the name {}; end it in .mp4, .mkv, .png or the like, or "
                         "name a format",
                         shown_location(location));
    if (!holds_pictures(*format))
        throw UsageError("the format {} holds no video", format->name);
    return *format;
}

bool is_quicktime(const AVOutputFormat& format) {
    return one_of(format.name, {"mp4", "mov", "ipod", "3gp", "3g2", "psp", "f4v"});
}

bool is_matroska(const AVOutputFormat& format) {
    return one_of(format.name, {"matroska", "webm"});
}

bool is_transport_stream(const AVOutputFormat& format) {
    return one_of(format.name, {"mpegts", "hls", "rtp_mpegts"});
}

bool is_program_stream(const AVOutputFormat& format) {
    return one_of(format.name, {"mpeg", "vob", "dvd", "svcd"});
}

bool counts_frames(const AVOutputFormat& format) {
    return one_of(format.name, {"avi", "yuv4mpegpipe", "mxf", "dv", "ogg", "ogv"});
}

bool holds_pictures(const AVOutputFormat& format) {
    return format.video_codec != AV_CODEC_ID_NONE && !one_of(format.name, {"mp3", "flac", "aiff"});
}

bool holds_one_side_track(const AVOutputFormat& format) {
    return one_of(format.name, {"flv"});
}

bool holds_video(const AVOutputFormat& format, AVCodecID codec) {
    if (is_transport_stream(format))
        return one_of(codec, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG1VIDEO,
                              AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4, AV_CODEC_ID_DIRAC});
    if (one_of(format.name, {"webm"}))
        return one_of(codec, {AV_CODEC_ID_VP8, AV_CODEC_ID_VP9, AV_CODEC_ID_AV1});
    if (one_of(format.name, {"gif", "apng", "h264", "hevc"}))
        return codec == format.video_codec;
    if (codec == AV_CODEC_ID_RAWVIDEO ||
        one_of(format.name, {"matroska", "rawvideo", "image2", "image2pipe"}))
        return true;
    return avformat_query_codec(&format, codec, FF_COMPLIANCE_UNOFFICIAL) != 0;
}

bool holds(const AVOutputFormat& format, const Track& track) {
    const AVCodecID codec = track.codec->codec_id;
    switch (track.codec->codec_type) {
    case AVMEDIA_TYPE_AUDIO:
        return track.codec->sample_rate > 0 && track.codec->ch_layout.nb_channels > 0 &&
               holds_audio_track(format, track);
    case AVMEDIA_TYPE_SUBTITLE:
        if (is_transport_stream(format))
            return one_of(codec, {AV_CODEC_ID_DVB_SUBTITLE, AV_CODEC_ID_DVB_TELETEXT});
        if (is_quicktime(format))
            return one_of(codec, {AV_CODEC_ID_MOV_TEXT, AV_CODEC_ID_DVD_SUBTITLE}) &&
                   accepts_header(format, track);
        return is_matroska(format) && accepts_header(format, track);
    case AVMEDIA_TYPE_DATA:
        if (is_transport_stream(format))
            return one_of(codec, {AV_CODEC_ID_SMPTE_KLV, AV_CODEC_ID_TIMED_ID3});
        return is_quicktime(format) && track.codec->codec_tag == MKTAG('g', 'p', 'm', 'd') &&
               accepts_header(format, track);
    case AVMEDIA_TYPE_ATTACHMENT:
        return one_of(format.name, {"matroska"}) && accepts_header(format, track);
    default:
        return false;
    }
}

} // namespace pixelmill
