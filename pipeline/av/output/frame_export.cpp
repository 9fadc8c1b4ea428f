#include "av/output/frame_export.hpp"

#include "av/hdr_metadata.hpp"
#include "av/input/frame_import.hpp"
#include "av/libav_versions.hpp"
#include "av/pixel_layout.hpp"

namespace pixelmill {
namespace {

using Share = std::shared_ptr<FrameMemory>;

void attach_side_data(AVFrame& frame, AVFrameSideDataType type, std::string_view bytes) {
    std::memcpy(allocated(av_frame_new_side_data(&frame, type, bytes.size()))->data, bytes.data(),
                bytes.size());
}

void share_original(const Frame& frame, AVFrame& to) {
    const AVFrame& original = *static_cast<const DecodedMemory&>(*frame.original).frame;
    for (int i = 0; i < AV_NUM_DATA_POINTERS; ++i) {
        to.buf[i] = original.buf[i] ? allocated(av_buffer_ref(original.buf[i])) : nullptr;
        to.data[i] = original.data[i];
        to.linesize[i] = original.linesize[i];
    }
    to.format = frame.format.original_pixels.value();
}

} // namespace

AVChromaLocation chroma_location_of(const VideoFormat& format) {
    if (!format.pixels.subsampled())
        return AVCHROMA_LOC_UNSPECIFIED;
    return static_cast<AVChromaLocation>(AVCHROMA_LOC_LEFT + static_cast<int>(format.chroma_siting));
}

void add_picture_tags(Track& track, const VideoFormat& format) {
    if (const auto& display = format.colour.mastering)
        track.side_data[AV_PKT_DATA_MASTERING_DISPLAY_METADATA] = side_data_bytes(*display);
    if (const auto& level = format.colour.light_level)
        track.side_data[AV_PKT_DATA_CONTENT_LIGHT_LEVEL] = side_data_bytes(*level);
    if (!format.spatial.projection.empty())
        track.side_data[AV_PKT_DATA_SPHERICAL] = format.spatial.projection;
    if (!format.spatial.stereo.empty())
        track.side_data[AV_PKT_DATA_STEREO3D] = format.spatial.stereo;
}

void share_planes(const Frame& frame, AVFrame& to, int flags) {
    auto share = std::make_unique<Share>(frame.memory);
    const auto release = [](void* held, std::uint8_t*) { delete static_cast<Share*>(held); };
    to.buf[0] = allocated(
        av_buffer_create(frame.planes[0].data, packed_bytes(frame.format), release, share.get(), flags));
    std::ignore = share.release();
    for (int plane = 0; plane < frame.format.pixels.plane_count(); ++plane) {
        to.data[plane] = frame.planes[plane].data;
        to.linesize[plane] = frame.planes[plane].stride;
    }
}

std::shared_ptr<FrameMemory> exported_memory(const AVFrame& frame) {
    return *static_cast<const Share*>(av_buffer_get_opaque(frame.buf[0]));
}

OwnedFrame export_frame(const Frame& frame) {
    const VideoFormat& format = frame.format;
    OwnedFrame result = make_frame();
    if (frame.original && format.original_pixels) {
        share_original(frame, *result);
    } else {
        share_planes(frame, *result, AV_BUFFER_FLAG_READONLY);
        result->format = libav_format(format.pixels);
    }
    result->chroma_location = chroma_location_of(format);
    result->width = format.size.width;
    result->height = format.size.height;
    result->sample_aspect_ratio = to_libav(format.sample_aspect);
    set_field_order(*result, format.field_order);

    const Colour& colour = format.colour;
    tag_colour(*result, colour);
    if (colour.mastering)
        attach_side_data(*result, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA,
                         side_data_bytes(*colour.mastering));
    if (colour.light_level)
        attach_side_data(*result, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, side_data_bytes(*colour.light_level));
    if (colour.icc_profile)
        attach_side_data(*result, AV_FRAME_DATA_ICC_PROFILE, *colour.icc_profile);
    if (frame.side_data.captions)
        attach_side_data(*result, AV_FRAME_DATA_A53_CC, *frame.side_data.captions);
    return result;
}

} // namespace pixelmill
