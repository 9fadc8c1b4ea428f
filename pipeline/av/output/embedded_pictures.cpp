#include "av/output/embedded_pictures.hpp"

#include "core/text.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace pixelmill {
namespace {

/// Whether it is binary, is long enough for a picture written as numbers, or holds a line of base64 or hex.
bool can_hold_a_picture(std::string_view text) {
    constexpr std::size_t longest_text = 2048;
    constexpr std::size_t longest_word = 47;
    std::size_t word = 0;
    return text.size() > longest_text || std::ranges::any_of(text, [&](unsigned char c) {
               word = (c < 128 && std::isalnum(c)) || c == '+' || c == '/' || c == '\\' ? word + 1 : 0;
               return word > longest_word || (c < ' ' && !std::isspace(c));
           });
}

bool is_font(std::string_view file) {
    return one_of(file.substr(0, 4),
                  {std::string_view("\0\1\0\0", 4), "OTTO", "true", "ttcf", "wOFF", "wOF2"});
}

bool can_hold_a_picture(const Track& track) {
    const AVCodecParameters& codec = *track.codec;
    const std::string_view header(reinterpret_cast<const char*>(codec.extradata), codec.extradata_size);
    const auto mentions = [&](std::string_view word) {
        return lower_case(header).find(word) != std::string::npos;
    };
    switch (codec.codec_type) {
    case AVMEDIA_TYPE_AUDIO: // The header of Vorbis has room for tags.
        return mentions("metadata_block_picture=") || mentions("coverart=");
    case AVMEDIA_TYPE_SUBTITLE:
        return !codec_is(codec.codec_id, AV_CODEC_PROP_TEXT_SUB) || mentions("[graphics]");
    case AVMEDIA_TYPE_ATTACHMENT:
        return !is_font(header) && can_hold_a_picture(header);
    case AVMEDIA_TYPE_DATA:
        return codec.codec_tag != MKTAG('t', 'm', 'c', 'd');
    default:
        return true;
    }
}

bool tag_can_hold_a_picture(const Tags::value_type& tag) {
    return can_hold_a_picture(tag.first + ' ' + tag.second);
}

} // namespace

std::shared_ptr<const Track> without_pictures(Track audio) {
    std::erase_if(audio.metadata, tag_can_hold_a_picture);
    return can_hold_a_picture(audio) ? nullptr : std::make_shared<Track>(std::move(audio));
}

ContainerInfo without_pictures(ContainerInfo input, const std::string& name) {
    const auto leave_out = [&](bool suspect, const std::string& what) {
        if (suspect)
            spdlog::warn("{}: leaving out {}, which may show what the mask hides", name, what);
        return suspect;
    };
    const auto clean = [&](Tags& tags) {
        std::erase_if(tags, [&](const auto& tag) {
            return leave_out(tag_can_hold_a_picture(tag), fmt::format("the tag '{:.40}'", tag.first));
        });
    };
    std::erase_if(input.others,
                  [&](const Track& track) { return leave_out(can_hold_a_picture(track), track.label()); });
    clean(input.metadata);
    clean(input.video.metadata);
    for (Track& track : input.others)
        clean(track.metadata);
    for (Chapter& chapter : input.chapters)
        clean(chapter.metadata);
    return input;
}

} // namespace pixelmill
