#include "av/input/subtitle_file.hpp"

#include "av/input/decoder.hpp"
#include "av/input/input_description.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

#include <mutex>

namespace pixelmill {
namespace {

using InputFile = Owned<AVFormatContext, avformat_close_input>;

InputFile open_subtitle_file(const std::string& name) {
    Dictionary options({{"protocol_whitelist", "file"},
                        {"format_whitelist", fmt::format("srt,ass,webvtt,subviewer,microdvd,sami,{}",
                                                         self_contained_formats())}});
    const LibavErrors errors;
    AVFormatContext* file = nullptr;
    const int result = avformat_open_input(&file, ("file:" + name).c_str(), nullptr, options.address());
    if (result == AVERROR_INVALIDDATA || result == AVERROR(EINVAL))
        throw Error("{} is not SRT, ASS, WebVTT or a video with subtitles", name);
    if (result < 0)
        throw Error("cannot read {}: {}", name, errors.explain(result));
    return InputFile(file);
}

std::vector<Track> tracks_of_type(const AVFormatContext& file, AVMediaType type) {
    std::vector<Track> tracks;
    for (const AVStream* stream : std::span(file.streams, file.nb_streams))
        if (stream->codecpar->codec_type == type)
            tracks.push_back(track_of(*stream));
    return tracks;
}

Track choose_subtitle_track(const std::vector<Track>& tracks, const SubtitleChoice& choice) {
    if (tracks.empty())
        throw Error("{} has no subtitles; name a file that has with file=", choice.file.string());
    if (choice.track.empty())
        return std::ranges::max(
            tracks, {}, [](const Track& track) { return track.disposition & AV_DISPOSITION_DEFAULT; });
    std::string offered;
    for (int number = 1; const Track& track : tracks) {
        const std::string language = track.tag("language");
        if (choice.track == std::to_string(number) || lower_case(choice.track) == lower_case(language))
            return track;
        offered += fmt::format("{}{}", offered.empty() ? "" : ", ", number++);
        offered += language.empty() ? "" : " (" + language + ")";
    }
    throw Error("{} has no subtitle track '{}'; it has {}", choice.file.string(), choice.track, offered);
}

/// Goes through the whole file, and opens no other. The file's time `origin` becomes time 0.
std::shared_ptr<const Subtitles> read_subtitles(const SubtitleChoice& choice, Time origin) {
    if (choice.file.empty())
        throw Error(
            "give file= a subtitle file; only `run` and watched folders can read a local input's own track");
    const std::string name = choice.file;
    const InputFile file = open_subtitle_file(name);
    const Track track = choose_subtitle_track(tracks_of_type(*file, AVMEDIA_TYPE_SUBTITLE), choice);
    if (!codec_is(track.codec->codec_id, AV_CODEC_PROP_TEXT_SUB))
        throw Error("{}: {} holds pictures, and only text can be drawn", name, track.label());
    for (AVStream* stream : std::span(file->streams, file->nb_streams))
        stream->discard = stream->index == track.index ? AVDISCARD_DEFAULT : AVDISCARD_ALL;

    Subtitles subtitles{
        .header = std::string(track.codec->codec_id == AV_CODEC_ID_ASS ? extradata_of(*track.codec) : "")};
    for (const Track& attachment : tracks_of_type(*file, AVMEDIA_TYPE_ATTACHMENT))
        if (av_match_ext(attachment.tag("filename").c_str(), "ttf,ttc,otf,otc"))
            subtitles.fonts.emplace_back(extradata_of(*attachment.codec));

    const OwnedCodec decoder = open_decoder(track, name, {.text_encoding = choice.encoding});
    const LibavErrors quiet;
    // If the file is cut short, the video's reader reports that. The subtitles up to there are good.
    for (OwnedPacket packet = make_packet(); av_read_frame(file.get(), packet.get()) >= 0;
         av_packet_unref(packet.get())) {
        const auto start = stated_time(packet->pts, track.time_base);
        if (packet->stream_index != track.index || !start)
            continue;
        DecodedSubtitle subtitle;
        if (int decoded = 0; avcodec_decode_subtitle2(decoder.get(), &subtitle, &decoded, packet.get()) < 0)
            throw Error("{}: the subtitle at {:.3f} s is not {}; name the file's encoding, as in "
                        "encoding=windows-1252",
                        name, to_seconds(*start), choice.encoding.empty() ? "UTF-8" : choice.encoding);
        const Time duration = stated_time(packet->duration, track.time_base).value_or(Time{});
        for (const AVSubtitleRect* rectangle : std::span(subtitle.rects, subtitle.num_rects))
            if (rectangle->ass)
                subtitles.cues.push_back({*start - origin, duration, rectangle->ass});
    }
    // libav passes over the lines that it does not understand. Only a video's track has reason to be empty.
    if (subtitles.cues.empty() && file->nb_streams == 1)
        throw Error("{} has no subtitle with a time that can be read", name);
    return std::make_shared<const Subtitles>(std::move(subtitles));
}

} // namespace

std::shared_ptr<const Subtitles> load_subtitles(const SubtitleChoice& choice) {
    return read_subtitles(choice, {});
}

SubtitleLoader subtitle_loader_for(const ContainerInfo& input) {
    struct Loaded {
        std::mutex mutex;
        std::map<SubtitleChoice, std::shared_ptr<const Subtitles>> tracks;
    };
    return [loaded = std::make_shared<Loaded>(), file = input.file, origin = input.origin,
            beginning = input.beginning](SubtitleChoice choice) {
        const std::scoped_lock lock(loaded->mutex);
        auto& subtitles = loaded->tracks[choice];
        if (subtitles)
            return subtitles;
        // The input's own track shares its clock. Another file counts from the input's beginning.
        const bool own = choice.file.empty();
        if (std::error_code absent; own && is_regular_file(file, absent))
            choice.file = file;
        return subtitles = read_subtitles(choice, own ? origin : origin - beginning);
    };
}

} // namespace pixelmill
