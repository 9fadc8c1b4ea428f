#include "av/hardware/hardware.hpp"

#include "av/libav_log.hpp"
#include "av/libav_versions.hpp"
#include "core/error.hpp"
#include "core/waiting.hpp"

// What libav's header takes from cuda.h.
#define CUDA_VERSION 0
using CUcontext = struct CUctx_st*;
using CUstream = struct CUstream_st*;

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

#include <spdlog/spdlog.h>

#include <dlfcn.h>

#include <algorithm>
#include <deque>
#include <future>
#include <mutex>

namespace pixelmill {
namespace {

// By default, libav downloads NVDEC's frames one at a time for the whole process, each through a buffer of
// the driver's. These functions lift that limit, and need no CUDA toolkit.
namespace cuda {

AVCUDADeviceContext& context_of(AVBufferRef& device) {
    return *static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(device.data)->hwctx);
}

/// Calls the driver, which libav has loaded. Returns whether that succeeded.
template <typename... Arguments>
bool call(const char* name, Arguments... arguments) {
    static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const auto function = reinterpret_cast<int (*)(Arguments...)>(driver ? dlsym(driver, name) : nullptr);
    const int result = function ? function(arguments...) : -1;
    if (result != 0)
        spdlog::debug("{} failed with {}", name, result);
    return result == 0;
}

template <typename... Arguments>
bool call_in(CUcontext context, const char* name, Arguments... arguments) {
    if (!call("cuCtxPushCurrent_v2", context))
        return false;
    const bool done = call(name, arguments...);
    call("cuCtxPopCurrent_v2", &context);
    return done;
}

void use_a_stream_for_each_thread(AVBufferRef& device) {
    constexpr std::uintptr_t stream_per_thread = 2; // CU_STREAM_PER_THREAD
    context_of(device).stream = reinterpret_cast<CUstream>(stream_per_thread);
}

/// Lets the card write straight into this memory while the result lives. Null if the driver declines.
std::shared_ptr<void> register_memory(AVBufferRef& device, void* data, std::size_t bytes) {
    CUcontext context = context_of(device).cuda_ctx;
    if (!call_in(context, "cuMemHostRegister_v2", data, bytes, 0U))
        return nullptr;
    return {data, [context](void* registered) { call_in(context, "cuMemHostUnregister", registered); }};
}

/// 0 if the driver does not say.
int count_engines(AVBufferRef& device) {
    struct Capabilities { // CUVIDDECODECAPS
        int codec = 4;    // H.264
        int chroma = 1;   // 4:2:0
        std::array<std::uint32_t, 4> other_inputs{};
        std::uint8_t supported = 0;
        std::uint8_t engines = 0;
        std::array<std::uint8_t, 62> other_outputs{};
    } capabilities;
    void* const library = dlopen("libnvcuvid.so.1", RTLD_LAZY);
    const auto query =
        reinterpret_cast<int (*)(Capabilities*)>(library ? dlsym(library, "cuvidGetDecoderCaps") : nullptr);
    CUcontext context = context_of(device).cuda_ctx;
    if (!query || !call("cuCtxPushCurrent_v2", context))
        return 0;
    const int result = query(&capabilities);
    call("cuCtxPopCurrent_v2", &context);
    return result == 0 ? capabilities.engines : 0;
}

} // namespace cuda

/// A device that does not open may do so later, once its driver has loaded or its memory is free.
constexpr Time device_retry_interval = std::chrono::seconds(2);

struct HardwareDevice {
    AVBufferRef* context = nullptr; ///< Never freed: at exit its driver may be gone.
    std::string failure;            ///< Why there is no context.
    Clock::time_point next_attempt;
};

HardwareDevice hardware_device(AVHWDeviceType type) {
    static std::mutex mutex;
    static auto& devices = *new std::map<AVHWDeviceType, HardwareDevice>;
    const std::scoped_lock lock(mutex);
    HardwareDevice& device = devices[type];
    if (device.context || Clock::now() < device.next_attempt)
        return device;

    const LibavErrors errors;
    if (const int result = av_hwdevice_ctx_create(&device.context, type, nullptr, nullptr, 0); result < 0)
        device = {.failure = errors.explain(result), .next_attempt = Clock::now() + device_retry_interval};
    else if (type == AV_HWDEVICE_TYPE_CUDA)
        cuda::use_a_stream_for_each_thread(*device.context);
    return device;
}

AVBufferRef* decoding_device() {
    AVBufferRef* nvdec = hardware_device(AV_HWDEVICE_TYPE_CUDA).context;
    return nvdec ? nvdec : hardware_device(AV_HWDEVICE_TYPE_VAAPI).context;
}

struct DecoderTurns {
    std::mutex mutex;
    int available = 14; ///< Two for each of the seven engines of the largest cards.
    std::deque<std::promise<void>> waiting;
};

DecoderTurns& decoder_turns() {
    static DecoderTurns turns;
    return turns;
}

} // namespace

HardwareDecoderTurn::HardwareDecoderTurn() {
    DecoderTurns& turns = decoder_turns();
    std::unique_lock lock(turns.mutex);
    if (turns.available > 0) {
        --turns.available;
        return;
    }
    const std::future<void> turn = turns.waiting.emplace_back().get_future();
    lock.unlock();
    turn.wait();
}

HardwareDecoderTurn::~HardwareDecoderTurn() { // NOLINT(bugprone-exception-escape): each promise is set once.
    DecoderTurns& turns = decoder_turns();
    const std::scoped_lock lock(turns.mutex);
    if (turns.waiting.empty()) {
        ++turns.available;
        return;
    }
    turns.waiting.front().set_value();
    turns.waiting.pop_front();
}

bool has_video_engine() {
    return decoding_device() != nullptr;
}

bool video_engine_outruns_software() {
    AVBufferRef* nvdec = hardware_device(AV_HWDEVICE_TYPE_CUDA).context;
    if (!nvdec)
        return false;
    // One engine decodes as much as six cores. Cores that could add under half are not worth keeping busy.
    constexpr int cores_for_an_engine = 6;
    static const int engines = cuda::count_engines(*nvdec);
    return engines * cores_for_an_engine > 2 * usable_cores();
}

bool decode_in_hardware(AVCodecContext& decoder) {
    if (!one_of(decoder.codec_id, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_VP9}) ||
        !avcodec_get_hw_config(decoder.codec, 0) || decoder.field_order > AV_FIELD_PROGRESSIVE ||
        !has_video_engine())
        return false;
    decoder.hw_device_ctx = allocated(av_buffer_ref(decoding_device()));
    return true;
}

std::shared_ptr<void> register_for_downloads(void* data, std::size_t bytes) {
    AVBufferRef* device = hardware_device(AV_HWDEVICE_TYPE_CUDA).context;
    return device ? cuda::register_memory(*device, data, bytes) : nullptr;
}

OwnedFrame with_spare_rows(const AVFrame& frame) {
    const auto require = [](int result) { check(result, "cannot copy", "a frame"); };
    OwnedFrame copy = make_frame();
    copy->format = frame.format;
    copy->width = frame.width;
    copy->height = FFALIGN(frame.height, 32);
    require(av_frame_get_buffer(copy.get(), 1));
    std::memset(copy->buf[0]->data, 0, copy->buf[0]->size);
    copy->height = frame.height;
    require(av_frame_copy(copy.get(), &frame));
    require(av_frame_copy_props(copy.get(), &frame));
    return copy;
}

void prepare_uploads(AVCodecContext& encoder) {
    const AVCodecHWConfig* config = avcodec_get_hw_config(encoder.codec, 0);
    if (!config || std::ranges::count(abilities_of(*encoder.codec).pixel_formats, encoder.pix_fmt) > 0)
        return;
    const HardwareDevice device = hardware_device(config->device_type);
    if (!device.context)
        throw Error("the encoder {} needs a {} device, and none opens: {}", encoder.codec->name,
                    av_hwdevice_get_type_name(config->device_type), device.failure);

    encoder.hw_frames_ctx = allocated(av_hwframe_ctx_alloc(device.context));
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
