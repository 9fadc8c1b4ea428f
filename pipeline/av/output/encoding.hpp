#pragma once

#include "av/libav.hpp"
#include "core/video_format.hpp"

namespace pixelmill {

/// An encoder with the user's options, for one container.
struct Encoding {
    const AVCodec* codec = nullptr;
    const AVOutputFormat* container = nullptr;
    /// libav's options, and also `pix_fmt`, and `q` for a constant quantiser.
    Tags options;

    /// The encoder or codec called `name`. Without a name, what players expect in the container for a picture
    /// like `offered`. Throws UsageError if there is none, it lacks an option, or the container cannot hold
    /// it.
    static Encoding choose(const std::string& name, Tags options, const AVOutputFormat& container,
                           const VideoFormat& offered = {});

    /// Whether the codec or the options rule out any loss.
    [[nodiscard]] bool lossless() const;
    /// Whether the encoder needs a device, which may be absent now and there later.
    [[nodiscard]] bool in_hardware() const;
    /// The user's options on top of our defaults, as libav takes them.
    [[nodiscard]] Tags settings(const VideoFormat& format, double frame_rate) const;

    /// The format nearest to `offered` that this encodes well: an answer for `Sink::accept`.
    [[nodiscard]] VideoFormat fit(const VideoFormat& offered) const;
    /// What the encoder is given for frames in a format from `fit`.
    [[nodiscard]] AVPixelFormat pixels_for(const VideoFormat& format) const;
};

// How each encoder is told what quality to give. libav has no option for this that all of them read.

/// The options that make `codec` encode with the constant quantiser `q`, on the codec's own scale.
/// Throws UsageError if it has no quantiser.
Tags constant_quantiser(const AVCodec& codec, const std::string& q);

/// Whether one of `options` fixes the quantiser or the average bit rate in a way that `codec` obeys.
bool sets_quantiser_or_bit_rate(const AVCodec& codec, const Tags& options);

/// Whether `codec` must be given a bit rate that suits the picture. Left to themselves, such encoders aim at
/// one bit rate for pictures of any size. In later FFmpegs QSV's use a coarse quantiser instead.
bool needs_bit_rate(const AVCodec& codec);

/// In bits a second, as an option's value. It is kept within the range that encoders accept.
std::string bit_rate_for(Size size, double frame_rate, double bits_per_pixel);

} // namespace pixelmill
