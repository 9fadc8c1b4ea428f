#include "av/output/metadata.hpp"

#include "core/embedded_picture.hpp"
#include "core/text.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace pixelmill {
namespace {

/// In lower case, and without the language that Matroska appends.
std::string plain_key(const std::string& written) {
    std::string key = lower_case(written);
    if (key.size() > 4 && key[key.size() - 4] == '-')
        key.resize(key.size() - 4);
    return key;
}

bool is_font(std::string_view file) {
    return one_of(file.substr(0, 4),
                  {std::string_view("\0\1\0\0", 4), "OTTO", "true", "ttcf", "wOFF", "wOF2"});
}

bool track_may_hold_picture(const Track& track) {
    const AVCodecParameters& codec = *track.codec;
    const std::string_view header = extradata_of(codec);
    const auto mentions = [&](std::string_view word) {
        return lower_case(header).find(word) != std::string::npos;
    };
    switch (codec.codec_type) {
    case AVMEDIA_TYPE_AUDIO: // The header of Vorbis has room for tags.
        return mentions("metadata_block_picture=") || mentions("coverart=");
    case AVMEDIA_TYPE_SUBTITLE:
        return !codec_is(codec.codec_id, AV_CODEC_PROP_TEXT_SUB) || mentions("[graphics]");
    case AVMEDIA_TYPE_ATTACHMENT:
        return !is_font(header) && may_hold_picture(header, true);
    case AVMEDIA_TYPE_DATA:
        return codec.codec_tag != MKTAG('t', 'm', 'c', 'd');
    default:
        return true;
    }
}

bool tag_may_hold_picture(const Tags::value_type& tag) {
    return may_hold_picture(tag.first + ' ' + tag.second, true);
}

} // namespace

Tags tags_to_copy(Tags tags) {
    std::erase_if(tags, [](const auto& tag) {
        const std::string key = plain_key(tag.first);
        if (key == "stereo_mode") // Every mode but the anaglyphs is among the picture's own tags.
            return !tag.second.starts_with("anaglyph");
        return key.starts_with("_statistics_") || key.starts_with("number_of_") ||
               one_of(key, {"major_brand", "minor_version", "compatible_brands", "encoder", "vendor_id",
                            "duration", "bps", "rotate", "alpha_mode", "variant_bitrate"});
    });
    return tags;
}

Track with_tags_of(Track encoded, const Track& original) {
    encoded.metadata = tags_to_copy(original.metadata);
    encoded.disposition = original.disposition;
    return encoded;
}

bool needs_free_form_tags(const Tags& tags) {
    return std::ranges::any_of(tags, [](const auto& tag) {
        return !one_of(plain_key(tag.first),
                       {"title",         "artist",     "album_artist", "composer", "album",    "date",
                        "comment",       "genre",      "copyright",    "grouping", "lyrics",   "description",
                        "synopsis",      "show",       "episode_id",   "network",  "keywords", "episode_sort",
                        "season_number", "media_type", "hd_video",     "track",    "disc",     "location",
                        "creation_time", "timecode"});
    });
}

std::optional<Track> cover_art_for(const AVOutputFormat& container, const Track& cover) {
    const AVCodecID picture = cover.codec->codec_id;
    if (!one_of(picture, {AV_CODEC_ID_MJPEG, AV_CODEC_ID_PNG}))
        return std::nullopt;
    if (one_of(container.name, {"mp4"}))
        return cover;
    if (!one_of(container.name, {"matroska"}))
        return std::nullopt;

    const auto codec = make_codec_parameters();
    codec->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    set_extradata(*codec, std::span(cover.cover->data, cover.cover->size));
    Track attachment{.codec = codec, .metadata = cover.metadata};
    attachment.metadata.emplace("filename", picture == AV_CODEC_ID_PNG ? "cover.png" : "cover.jpg");
    attachment.metadata.emplace("mimetype", picture == AV_CODEC_ID_PNG ? "image/png" : "image/jpeg");
    return attachment;
}

std::shared_ptr<const Track> without_pictures(Track audio) {
    std::erase_if(audio.metadata, tag_may_hold_picture);
    return track_may_hold_picture(audio) ? nullptr : std::make_shared<Track>(std::move(audio));
}

ContainerInfo without_pictures(ContainerInfo input, const std::string& name) {
    const auto leave_out = [&](bool suspect, const std::string& what) {
        if (suspect)
            spdlog::warn("{}: leaving out {}, which may show what the mask hides", name, what);
        return suspect;
    };
    const auto clean = [&](Tags& tags) {
        std::erase_if(tags, [&](const auto& tag) {
            return leave_out(tag_may_hold_picture(tag), fmt::format("the tag '{:.40}'", tag.first));
        });
    };
    std::erase_if(input.others, [&](const Track& track) {
        return leave_out(track_may_hold_picture(track), track.label());
    });
    clean(input.metadata);
    clean(input.video.metadata);
    for (Track& track : input.others)
        clean(track.metadata);
    for (Chapter& chapter : input.chapters)
        clean(chapter.metadata);
    return input;
}

} // namespace pixelmill
