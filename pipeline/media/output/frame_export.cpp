#include "media/output/frame_export.hpp"

#include "media/hdr_metadata.hpp"
#include "media/libav_versions.hpp"
#include "media/pixel_layout.hpp"

namespace pixelmill {
namespace {

using Share = std::shared_ptr<FrameMemory>;

void attach_side_data(AVFrame& frame, AVFrameSideDataType type, std::string_view bytes) {
    std::memcpy(allocated(av_frame_new_side_data(&frame, type, bytes.size()))->data, bytes.data(),
                bytes.size());
}

} // namespace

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
    share_planes(frame, *result, AV_BUFFER_FLAG_READONLY);
    result->format = libav_format(format.pixels);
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
    if (frame.stamp.captions)
        attach_side_data(*result, AV_FRAME_DATA_A53_CC, *frame.stamp.captions);
    return result;
}

} // namespace pixelmill
