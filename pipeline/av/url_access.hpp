#pragma once

#include "av/libav.hpp"

#include <optional>
#include <set>
#include <utility>

namespace pixelmill {

/// Makes libav's connections for one input or output safe: TLS certificates are verified, and secrets stay
/// out of libav's messages. Make each libav call that may connect under a LibavErrors that was given this
/// object.
class UrlAccess {
public:
    enum class Direction { input, output };

    /// `location` is what libav is given. It may be a local file, since a playlist can name URLs. `options`
    /// are the user's. Throws UsageError for options with which libav cannot verify a certificate.
    UrlAccess(const std::string& location, Tags options, Direction direction);
    UrlAccess(const UrlAccess&) = delete;
    UrlAccess& operator=(const UrlAccess&) = delete;

    /// `options` and those for TLS, for the call that opens the location.
    [[nodiscard]] Tags with_tls(Tags options) const;
    /// Gives the TLS options to whatever `context` opens later, such as the segments of a playlist. This
    /// object must outlive the context.
    void attach(AVFormatContext& context);
    /// Call it once the location is open. Throws Error if that took a TLS connection which was not verified.
    void require_verified() const;

    /// Why a certificate was refused, and what to do about it. Ask even if libav reports success: its HLS
    /// code passes over a segment that it cannot open.
    [[nodiscard]] const std::optional<std::string>& refused_certificate() const {
        return refused_certificate_;
    }

    /// libav's error code, if an attached context has failed to open something for writing since the last
    /// call. Otherwise 0.
    [[nodiscard]] int take_write_failure() { return std::exchange(write_failure_, 0); }

    // For the log callback.

    /// Sets up `sender`, if it is a TLS connection that is about to open. libav's RTSP code passes no
    /// options to its connection, and a debug message just before it opens is the only place where it can be
    /// reached.
    void set_up_connection(void* sender);
    /// Whether a piece of text that libav puts into a message must be left out.
    [[nodiscard]] bool hides(std::string_view text) const;
    void note_refused_certificate(std::string_view reason);

private:
    static int open_nested(AVFormatContext* context, AVIOContext** io, const char* url, int flags,
                           AVDictionary** options);

    Direction direction_;
    Tags tls_;
    bool remote_ = false;
    int write_failure_ = 0;
    bool awaits_set_up_ = false; ///< An RTSP connection must still pass through `set_up_connection`.
    std::optional<std::string> refused_certificate_;
    std::set<std::string> secret_words_;
    decltype(AVFormatContext::io_open) libav_open_ = nullptr;
};

} // namespace pixelmill
