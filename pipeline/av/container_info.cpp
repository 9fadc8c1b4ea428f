#include "av/container_info.hpp"

#include "av/libav_versions.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

#include <fmt/core.h>

namespace pixelmill {

std::string Track::label() const {
    if (codec->codec_type == AVMEDIA_TYPE_ATTACHMENT)
        return fmt::format("the attachment {}", tag("filename"));
    if (cover)
        return "the cover art";
    const char* kind = av_get_media_type_string(codec->codec_type);
    const std::string language = tag("language");
    return fmt::format("{} track {} ({}{})", kind ? kind : "data", index, avcodec_get_name(codec->codec_id),
                       language.empty() || language == "und" ? "" : ", " + language);
}

std::string Track::tag(const char* key) const {
    for (const auto& [name, value] : metadata)
        if (av_strcasecmp(name.c_str(), key) == 0)
            return value;
    return {};
}

std::string_view Track::side_data_bytes(AVPacketSideDataType type) const {
    const auto found = side_data.find(type);
    return found != side_data.end() ? std::string_view(found->second) : "";
}

std::shared_ptr<AVCodecParameters> make_codec_parameters() {
    return {allocated(avcodec_parameters_alloc()), ReleaseWith<avcodec_parameters_free>()};
}

Track track_of(const AVStream& stream) {
    const auto codec = make_codec_parameters();
    check(avcodec_parameters_copy(codec.get(), stream.codecpar), "cannot copy", "a track");
    Track track{.index = stream.index,
                .codec = codec,
                .time_base = stream.time_base,
                .frame_rate = stream.avg_frame_rate,
                .sample_aspect = stream.sample_aspect_ratio,
                .disposition = stream.disposition,
                .metadata = to_tags(stream.metadata)};
    for (const AVPacketSideData& entry : side_data_of(stream))
        track.side_data[entry.type].assign(entry.data, entry.data + entry.size);
    if (stream.disposition & AV_DISPOSITION_ATTACHED_PIC)
        track.cover = share_packet(stream.attached_pic);
    return track;
}

} // namespace pixelmill
