#include "av/input/extra_layers.hpp"

#include "core/error.hpp"

extern "C" {
#include <libavutil/dovi_meta.h>
}

namespace pixelmill {
namespace {

/// Whether HEVC's video parameter set counts several layers, or H.264's headers have the multiview extension.
bool has_second_layer(const Track& video) {
    const std::string_view headers = extradata_of(*video.codec);
    if (video.codec->codec_id == AV_CODEC_ID_H264)
        return headers.find("mvcC") != std::string_view::npos ||
               video.tag("stereo_mode").starts_with("block_");
    if (video.codec->codec_id != AV_CODEC_ID_HEVC)
        return false;
    // The set's NAL header, 16 bits of which the 7th to the 12th count the further layers, and 16 set bits.
    for (std::size_t at = 0; at + 6 <= headers.size(); ++at)
        if (headers.substr(at, 2) == "\x40\x01" && headers.substr(at + 4, 2) == "\xFF\xFF")
            return (headers[at + 2] & 0x03) != 0 || (headers[at + 3] & 0xF0) != 0;
    return false;
}

/// The profile of Dolby Vision, if its base layer is in Dolby's own colour space.
std::optional<int> incompatible_dolby_profile(const Track& video, const AVFrame& frame) {
    const auto stated =
        struct_from<AVDOVIDecoderConfigurationRecord>(video.side_data_bytes(AV_PKT_DATA_DOVI_CONF));
    if (stated.dv_profile == 5 || (stated.dv_profile >= 10 && stated.dv_bl_signal_compatibility_id == 0))
        return stated.dv_profile;
    // A bare bitstream has no such record.
    if (const AVFrameSideData* data = av_frame_get_side_data(&frame, AV_FRAME_DATA_DOVI_METADATA)) {
        const AVDOVIRpuDataHeader& header =
            *av_dovi_get_header(reinterpret_cast<AVDOVIMetadata*>(data->data));
        if (stated.dv_profile == 0 && header.vdr_rpu_profile == 0 && header.bl_video_full_range_flag)
            return 5;
    }
    return std::nullopt;
}

} // namespace

void note_extra_layers(const Track& video, const AVFrame& frame, ExtraLayers& found) {
    found.second_view |= has_second_layer(video);
    found.dolby_vision |= video.side_data.contains(AV_PKT_DATA_DOVI_CONF) ||
                          av_frame_get_side_data(&frame, AV_FRAME_DATA_DOVI_RPU_BUFFER) != nullptr;
    found.hdr10_plus |= av_frame_get_side_data(&frame, AV_FRAME_DATA_DYNAMIC_HDR_PLUS) != nullptr;
}

void require_supported_colours(const Track& video, const AVFrame& frame, std::string_view input) {
    if (const auto profile = incompatible_dolby_profile(video, frame))
        throw Error(
            "cannot read {}: it is Dolby Vision profile {}, whose colours need Dolby's own processing; "
            "convert it to HDR10 first, as ffmpeg's libplacebo filter does",
            input, *profile);
    constexpr int ipt_c2 = 15; // H.273's number for Dolby's colour space. FFmpeg 5.1 has no name for it.
    if (frame.colorspace == AVCOL_SPC_ICTCP || static_cast<int>(frame.colorspace) == ipt_c2)
        throw Error("cannot read {}: its colours are {}; convert it to YCbCr first", input,
                    frame.colorspace == AVCOL_SPC_ICTCP ? "ICtCp" : "IPT-C2");
}

} // namespace pixelmill
