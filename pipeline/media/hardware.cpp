#include "media/hardware.hpp"

#include "core/error.hpp"
#include "media/libav_log.hpp"
#include "media/libav_versions.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
}

#include <algorithm>
#include <mutex>

namespace pixelmill {
namespace {

/// Null if the machine has no such device. Contexts are never freed: at exit their drivers may be gone.
AVBufferRef* hardware_device(AVHWDeviceType type) {
    static std::mutex mutex;
    static auto& devices = *new std::map<AVHWDeviceType, AVBufferRef*>;
    const std::scoped_lock lock(mutex);
    const auto [entry, first_use] = devices.try_emplace(type, nullptr);
    if (first_use) {
        const LibavErrors quiet;
        av_hwdevice_ctx_create(&entry->second, type, nullptr, nullptr, 0);
    }
    return entry->second;
}

} // namespace

void prepare_uploads(AVCodecContext& encoder) {
    const AVCodecHWConfig* config = avcodec_get_hw_config(encoder.codec, 0);
    if (!config || std::ranges::count(abilities_of(*encoder.codec).pixel_formats, encoder.pix_fmt) > 0)
        return;
    AVBufferRef* device = hardware_device(config->device_type);
    if (!device)
        throw Error("the encoder {} needs a {} device, and none opens", encoder.codec->name,
                    av_hwdevice_get_type_name(config->device_type));

    encoder.hw_frames_ctx = allocated(av_hwframe_ctx_alloc(device));
    auto& pool = *reinterpret_cast<AVHWFramesContext*>(encoder.hw_frames_ctx->data);
    pool.format = config->pix_fmt;
    pool.sw_format = encoder.pix_fmt;
    pool.width = encoder.width;
    pool.height = encoder.height;
    encoder.pix_fmt = config->pix_fmt;
    check(av_hwframe_ctx_init(encoder.hw_frames_ctx), "cannot make frames for", encoder.codec->name);
}

OwnedFrame upload(const AVFrame& frame, const AVCodecContext& encoder) {
    const auto require = [&](int result) { check(result, "cannot upload a frame to", encoder.codec->name); };
    OwnedFrame uploaded = make_frame();
    require(av_hwframe_get_buffer(encoder.hw_frames_ctx, uploaded.get(), 0));
    require(av_hwframe_transfer_data(uploaded.get(), &frame, 0));
    require(av_frame_copy_props(uploaded.get(), &frame));
    return uploaded;
}

} // namespace pixelmill
