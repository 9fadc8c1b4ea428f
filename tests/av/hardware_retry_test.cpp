#include "av/input/input.hpp"
#include "core/waiting.hpp"
#include "tests/support/test.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
}

namespace {

bool vaapi_driver_loaded = false;
int vaapi_attempts = 0;

} // namespace

// In this program, this takes the place of libav's function: a machine whose only video engine comes late.
int av_hwdevice_ctx_create(AVBufferRef** device_ctx, AVHWDeviceType type, const char* /*device*/,
                           AVDictionary* /*opts*/, int /*flags*/) {
    vaapi_attempts += type == AV_HWDEVICE_TYPE_VAAPI ? 1 : 0;
    if (type != AV_HWDEVICE_TYPE_VAAPI || !vaapi_driver_loaded)
        return AVERROR(ENODEV);
    *device_ctx = av_buffer_allocz(1);
    return 0;
}

namespace pixelmill::test {

TEST_CASE("a video engine that did not open is tried again, though not at every call") {
    for (int i = 0; i < 100; ++i)
        REQUIRE_FALSE(has_video_engine());
    CHECK(vaapi_attempts < 10);

    vaapi_driver_loaded = true;
    const auto deadline = Clock::now() + std::chrono::seconds(30);
    while (!has_video_engine() && Clock::now() < deadline)
        sleep_for(std::chrono::milliseconds(50), {});
    CHECK(has_video_engine());
}

} // namespace pixelmill::test
