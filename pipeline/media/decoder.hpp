#pragma once

#include "media/companions.hpp"

namespace pixelmill {

struct DecoderOptions {
    /// Each frame comes out as soon as its packet is in. Otherwise threads work on several frames at once.
    bool low_delay = false;
    int threads = 0; ///< 0 to suit the machine.
};

/// An open libavcodec decoder for `track`. Throws Error, naming `input`.
OwnedCodec open_decoder(const Track& track, std::string_view input, const DecoderOptions& options = {});

/// Decodes video or sound. Packets that do not decode are counted and passed over.
class Decoder {
public:
    Decoder(const Track& track, std::string_view input, const DecoderOptions& options = {});

    /// Call it when `receive` has nothing more. A null packet ends the stream.
    void send(const AVPacket* packet);
    /// Null when the decoder needs another packet, or has been drained.
    OwnedFrame receive();

    [[nodiscard]] std::int64_t bad_packets() const { return bad_packets_; }

private:
    void count_failure(int code);

    OwnedCodec context_;
    std::int64_t bad_packets_ = 0;
};

} // namespace pixelmill
