#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace pixelmill {

class UrlAccess;

/// Sends libav's messages to spdlog. Of a URL in them, only the scheme, host and port are left.
/// Call it once, before any other function of this layer.
void route_libav_log();

/// What a decoder's `opaque` may point to: the count of frames in which it has logged that it concealed
/// errors. With several threads, the flag for that does not always reach the frame.
class ConcealmentCount {
public:
    ConcealmentCount();
    ConcealmentCount(const ConcealmentCount&) = delete;
    ConcealmentCount& operator=(const ConcealmentCount&) = delete;
    ~ConcealmentCount();

    std::atomic<std::int64_t> concealed = 0;
};

/// While it lives, notes the errors that libav logs on this thread. They say more than its error codes.
class LibavErrors {
public:
    enum class Echo { no, yes };

    /// Without `echo`, libav's messages reach the log at debug level only.
    explicit LibavErrors(Echo echo = Echo::no);
    /// For the calls of an input or output, whose secrets are then left out of the messages.
    explicit LibavErrors(UrlAccess& access, Echo echo = Echo::no);
    LibavErrors(const LibavErrors&) = delete;
    LibavErrors& operator=(const LibavErrors&) = delete;
    ~LibavErrors();

    /// The latest error, or nothing.
    [[nodiscard]] const std::string& latest() const { return latest_; }
    /// The text of an error code, with the latest message.
    [[nodiscard]] std::string explain(int code) const;

private:
    friend struct LibavLogRoute;
    Echo echo_;
    LibavErrors* outer_;
    UrlAccess* access_ = nullptr;
    std::string latest_;
};

} // namespace pixelmill
