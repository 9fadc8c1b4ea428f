#include "av/hardware/cuda.hpp"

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

namespace pixelmill::cuda {
namespace {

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

} // namespace

void use_a_queue_for_each_thread(AVBufferRef& device) {
    constexpr std::uintptr_t stream_per_thread = 2; // CU_STREAM_PER_THREAD
    context_of(device).stream = reinterpret_cast<CUstream>(stream_per_thread);
}

std::shared_ptr<void> register_memory(AVBufferRef& device, void* data, std::size_t bytes) {
    CUcontext context = context_of(device).cuda_ctx;
    if (!call_in(context, "cuMemHostRegister_v2", data, bytes, 0U))
        return nullptr;
    return {data, [context](void* registered) { call_in(context, "cuMemHostUnregister", registered); }};
}

} // namespace pixelmill::cuda
