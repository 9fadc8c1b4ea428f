#include "media/libav_log.hpp"

#include "core/text.hpp"
#include "media/libav.hpp"
#include "media/location.hpp"

#include <spdlog/spdlog.h>

#include <array>
#include <mutex>
#include <utility>

namespace pixelmill {
namespace {

thread_local LibavErrors* error_listener = nullptr;

/// A damaged stream makes libav complain about every block. A few lines a minute tell as much.
bool within_log_allowance() {
    constexpr int lines_per_minute = 20;
    static std::mutex mutex;
    static std::chrono::steady_clock::time_point renewal;
    static int left = 0;

    const std::scoped_lock lock(mutex);
    if (const auto now = std::chrono::steady_clock::now(); now >= renewal) {
        renewal = now + std::chrono::minutes(1);
        left = lines_per_minute;
    }
    return left > 0 && left-- > 0;
}

const char* speaker(void* object) {
    const AVClass* type = object ? *static_cast<const AVClass**>(object) : nullptr;
    return type && type->item_name ? type->item_name(object) : "libav";
}

void count_concealment(void* object, std::string_view format) {
    if (format.starts_with("concealing ") && object &&
        *static_cast<const AVClass**>(object) == avcodec_get_class())
        if (void* count = static_cast<AVCodecContext*>(object)->opaque)
            ++*static_cast<ConcealmentCount*>(count);
}

} // namespace

struct LibavLogRoute {
    static void deliver(void* object, int level, const char* format, va_list arguments) {
        count_concealment(object, format);
        if (level > (spdlog::should_log(spdlog::level::debug) ? AV_LOG_INFO : AV_LOG_WARNING))
            return;
        std::array<char, 8192> line{};
        std::vsnprintf(line.data(), line.size(), format, arguments);
        const std::string text = without_credentials(trimmed(line.data()));
        if (text.size() < 2) // libav ends some lines in a call of its own.
            return;

        if (error_listener && level <= AV_LOG_ERROR)
            error_listener->latest_ = text;
        const bool muted = error_listener && error_listener->echo_ == LibavErrors::Echo::no;
        // Whether one of libav's errors ends the work is for the caller to say, so they are warnings here.
        const bool shown = level <= AV_LOG_WARNING && !muted && within_log_allowance();
        spdlog::log(shown ? spdlog::level::warn : spdlog::level::debug, "{}: {}", speaker(object), text);
    }
};

void route_libav_log() {
    av_log_set_callback(LibavLogRoute::deliver);
}

LibavErrors::LibavErrors(Echo echo) : echo_(echo), outer_(std::exchange(error_listener, this)) {}

LibavErrors::~LibavErrors() {
    error_listener = outer_;
}

std::string LibavErrors::explain(int code) const {
    return latest_.empty() ? error_text(code) : fmt::format("{} ({})", error_text(code), latest_);
}

} // namespace pixelmill
