// An AAC decoder needs a few bytes of config. MP4, Matroska, FLV and RTSP state them once, in their header.
// MPEG-TS, and so HLS and SRT, repeat them in an ADTS header before each packet. Some cameras never send
// them.
#pragma once

#include "av/libav.hpp"

extern "C" {
#include <libavcodec/bsf.h>
}

#include <deque>
#include <functional>
#include <vector>

namespace pixelmill {

/// Takes the ADTS headers off the packets of one AAC track.
class AdtsStripper {
public:
    /// Throws Error.
    explicit AdtsStripper(const AVCodecParameters& codec);

    /// Returns false for a damaged packet. If the track has a config, a packet without a header is left as it
    /// is.
    [[nodiscard]] bool strip(AVPacket& packet);
    /// The config in the first header that was taken off. Empty until then.
    [[nodiscard]] const std::vector<std::uint8_t>& config() const { return config_; }

private:
    Owned<AVBSFContext, av_bsf_free> filter_;
    std::vector<std::uint8_t> config_;
};

/// Gives a config to each AAC track of a probed input that has none, so that any container's header can be
/// written before the first packet. Returns the packets that it had to `read` for that.
std::deque<OwnedPacket> add_missing_aac_configs(AVFormatContext& input,
                                                const std::function<OwnedPacket()>& read);

} // namespace pixelmill
