#pragma once

#include "av/container_info.hpp"
#include "av/interrupt.hpp"
#include "av/url_access.hpp"

#include <utility>

namespace pixelmill {

struct MuxerOptions {
    const AVOutputFormat* format = nullptr;
    std::string url;  ///< Empty to collect the bytes for `take_bytes`.
    std::string name; ///< For messages.
    Tags settings;    ///< The muxer and the protocol each pick the ones that they know.
    Tags tls_options;
    /// Whether packets wait, to be stored in the order of their times. Otherwise they leave as they come.
    bool interleave = true;
    std::optional<Time> timeout; ///< For each call.
    std::stop_token stop;
};

/// Writes one container. Call `add` for each track, then `start`, `write` and `finish`. Every failure throws
/// Error.
class Muxer {
public:
    explicit Muxer(MuxerOptions options);
    Muxer(const Muxer&) = delete;
    Muxer& operator=(const Muxer&) = delete;

    /// Returns the index to write the track's packets to.
    int add(const Track& track);
    void set_metadata(const Tags& metadata, const std::vector<Chapter>& chapters);
    void start();

    /// The packet's times count in its own `time_base`. They are raised where they would not increase.
    void write(int index, OwnedPacket packet);
    void finish();

    /// What has been collected since the last call.
    [[nodiscard]] std::string take_bytes() { return std::exchange(bytes_, {}); }

private:
    static void free_context(AVFormatContext** context);
    template <typename Call>
    void attempt(const Call& call);

    const MuxerOptions options_;
    UrlAccess access_;
    Interrupt interrupt_;
    std::string bytes_;
    CustomIo collector_;
    Owned<AVFormatContext, free_context> context_;
    std::vector<std::int64_t> last_dts_;
};

} // namespace pixelmill
