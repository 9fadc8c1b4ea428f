#pragma once

#include "av/interrupt.hpp"

namespace pixelmill {

inline constexpr const char* video_does_not_decode =
    "its video arrives but does not decode: keyframes are missing, or the codec has changed";

/// Sees when a demuxer's packets arrive. Each packet of video extends the interrupt's deadline, as far as
/// that allows, and after a timeout the watch can tell what was missing.
///
/// One call to libav can receive many packets: probing lasts until a keyframe has come. So the watch checks
/// for new packets whenever libav calls the interrupt callback.
class ArrivalWatch {
public:
    explicit ArrivalWatch(Interrupt& interrupt) : interrupt_(interrupt) {}
    ArrivalWatch(const ArrivalWatch&) = delete;
    ArrivalWatch& operator=(const ArrivalWatch&) = delete;

    /// For the demuxer's context, in place of the interrupt's own.
    [[nodiscard]] AVIOInterruptCB callback() { return {on_libav_poll, this}; }

    /// avformat_find_stream_info.
    int probe(AVFormatContext& context);
    /// av_read_frame. It waits for a device that does not block, until the interrupt is due.
    int read(AVFormatContext& context, AVPacket& packet);

    /// Why the deadline has passed, for a message.
    [[nodiscard]] std::string timeout_cause() const;

private:
    static int on_libav_poll(void* self);
    /// Returns whether libav has received any packet since the last call, or the time is up.
    bool note_arrivals();

    Interrupt& interrupt_;
    AVFormatContext* watched_ = nullptr; ///< Null between the calls, when its tracks may be freed.
    Clock::time_point video_arrived_;
    Clock::time_point packet_arrived_; ///< Of any track.
};

} // namespace pixelmill
