#include "av/output/metadata.hpp"

#include "core/text.hpp"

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

} // namespace

Tags lasting_tags(Tags tags) {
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

Track described_like(Track encoded, const Track& original) {
    encoded.metadata = lasting_tags(original.metadata);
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

std::optional<Track> cover_in(const AVOutputFormat& container, const Track& cover) {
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

} // namespace pixelmill
