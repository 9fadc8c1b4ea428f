#include "av/libav_log.hpp"

#include "av/libav.hpp"
#include "av/url.hpp"
#include "av/url_access.hpp"
#include "core/text.hpp"

#include <spdlog/spdlog.h>

#include <array>
#include <mutex>
#include <set>
#include <utility>

namespace pixelmill {
namespace {

thread_local LibavErrors* error_listener = nullptr;

/// A damaged stream makes libav log an error for every block. A few lines a minute are enough.
bool within_log_rate_limit() {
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

const char* sender_name(void* object) {
    const AVClass* type = object ? *static_cast<const AVClass**>(object) : nullptr;
    return type && type->item_name ? type->item_name(object) : "libav";
}

/// The log also gets the messages of other libraries' decoders, such as PyAV's, whose `opaque` is their own.
struct KnownCounts {
    std::mutex mutex;
    std::set<const void*> addresses;
};

KnownCounts& known_counts() {
    static auto& counts = *new KnownCounts; // Decoders may outlive static objects.
    return counts;
}

void count_concealment(void* object, std::string_view format) {
    if (!format.starts_with("concealing ") || !object ||
        *static_cast<const AVClass**>(object) != avcodec_get_class())
        return;
    void* const opaque = static_cast<AVCodecContext*>(object)->opaque;
    if (const std::scoped_lock lock(known_counts().mutex); known_counts().addresses.contains(opaque))
        ++static_cast<ConcealmentCount*>(opaque)->concealed;
}

std::string printed(const std::string& format, va_list arguments) {
    std::array<char, 8192> line{};
    va_list copy;
    va_copy(copy, arguments);
    std::vsnprintf(line.data(), line.size(), format.c_str(), copy);
    va_end(copy);
    return line.data();
}

/// What may be shown of the text that libav gives for one `%s`. A URL runs to the end of it.
std::string shown_argument(std::string_view text, const UrlAccess* access) {
    const std::size_t mark = text.find("://");
    if (mark == std::string_view::npos)
        return std::string(access && access->hides(text) ? redaction_mark : text);
    std::size_t start = mark;
    while (start > 0 && std::isalnum(static_cast<unsigned char>(text[start - 1])))
        --start;
    return shown_argument(text.substr(0, start), access) + shown_location(text.substr(start));
}

/// The message, with each `%s` filled by `shown_argument`. In the finished line, nothing would tell where a
/// URL with a space or a quote ends. Printing the format up to each `%s`, and then with it, does.
std::string message_without_secrets(const std::string& format, va_list arguments, const UrlAccess* access) {
    std::string message;
    std::size_t used = 0;
    const auto print_up_to = [&](std::size_t end) {
        const std::string line = printed(format.substr(0, end), arguments);
        return line.substr(std::exchange(used, line.size()));
    };
    for (std::size_t start = 0, letter = 0;
         (start = format.find('%', start)) != std::string::npos &&
         (letter = format.find_first_not_of("-.*0123456789", start + 1)) != std::string::npos;
         start = letter + 1) {
        if (format[letter] != 's')
            continue;
        message += print_up_to(start);
        message += shown_argument(print_up_to(letter + 1), access);
    }
    return message + print_up_to(format.size());
}

} // namespace

struct LibavLogRoute {
    static void deliver(void* object, int level, const char* format, va_list arguments) {
        count_concealment(object, format);
        UrlAccess* access = error_listener ? error_listener->access_ : nullptr;
        if (access && level == AV_LOG_DEBUG && std::string_view(format).starts_with("No default whitelist"))
            access->set_up_connection(object);
        if (level > (spdlog::should_log(spdlog::level::debug) ? AV_LOG_INFO : AV_LOG_WARNING))
            return;
        const std::string text(trimmed(message_without_secrets(format, arguments, access)));
        if (text.size() < 2) // libav ends some lines in a call of its own.
            return;

        if (error_listener && level <= AV_LOG_ERROR)
            error_listener->latest_ = text;
        if (access && level <= AV_LOG_ERROR && std::string_view(sender_name(object)) == "tls" &&
            text.find("certificate") != std::string::npos)
            access->note_refused_certificate(text);
        const bool muted = error_listener && error_listener->echo_ == LibavErrors::Echo::no;
        // Whether one of libav's errors ends the work is for the caller to say, so they are warnings here.
        const bool shown = level <= AV_LOG_WARNING && !muted && within_log_rate_limit();
        spdlog::log(shown ? spdlog::level::warn : spdlog::level::debug, "{}: {}", sender_name(object), text);
    }
};

void route_libav_log() {
    av_log_set_callback(LibavLogRoute::deliver);
}

ConcealmentCount::ConcealmentCount() {
    const std::scoped_lock lock(known_counts().mutex);
    known_counts().addresses.insert(this);
}

ConcealmentCount::~ConcealmentCount() {
    const std::scoped_lock lock(known_counts().mutex);
    known_counts().addresses.erase(this);
}

LibavErrors::LibavErrors(Echo echo) : echo_(echo), outer_(std::exchange(error_listener, this)) {}

LibavErrors::LibavErrors(UrlAccess& access, Echo echo) : LibavErrors(echo) {
    access_ = &access;
}

LibavErrors::~LibavErrors() {
    error_listener = outer_;
}

std::string LibavErrors::explain(int code) const {
    if (access_ && access_->refused_certificate())
        return *access_->refused_certificate();
    return latest_.empty() ? error_text(code) : fmt::format("{} ({})", error_text(code), latest_);
}

} // namespace pixelmill
