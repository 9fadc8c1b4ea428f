#pragma once

#include "av/output/encoder.hpp"
#include "av/output/encoding.hpp"
#include "av/output/palette_queue.hpp"
#include "av/repacker.hpp"
#include "core/frame.hpp"

namespace pixelmill {

struct VideoEncoderOptions {
    std::string output; ///< For messages.
    Rational frame_rate{25, 1};
    Rational time_base{1, 90'000};
    int threads = 0; ///< 0 to suit the machine.
};

/// Encodes frames of one format. Packets keep their frames' times and durations.
class VideoEncoder {
public:
    /// `format` comes from `encoding.fit`. Throws Error, and UsageError for an option's wrong value.
    VideoEncoder(const Encoding& encoding, const VideoFormat& format, const VideoEncoderOptions& options);

    /// Throws UsageError for a wrong option, as far as can be told without the real frames and without a
    /// device.
    static void validate_options(const Encoding& encoding);

    [[nodiscard]] Track track() const;

    enum class Keyframe { when_due, now };

    /// The packets that are ready. Throws Error.
    Packets encode(const Frame& frame, Keyframe keyframe = Keyframe::when_due);
    /// The remaining packets. Nothing can be encoded afterwards.
    Packets drain();

private:
    OwnedFrame convert(const Frame& frame, const AVCodecContext& context);
    /// One packet for each frame, with its times and duration.
    Packets completed(Packets packets);

    VideoFormat format_;
    AVPixelFormat pixels_;
    Encoder encoder_;
    PaletteQueue palettes_;
    Repacker repacker_;
    ParameterSetJoiner joiner_;
    std::int64_t frames_ = 0;
    std::int64_t last_pts_ = AV_NOPTS_VALUE;
    std::map<std::int64_t, std::int64_t> durations_; ///< Of the frames inside the encoder, by their times.
};

} // namespace pixelmill
