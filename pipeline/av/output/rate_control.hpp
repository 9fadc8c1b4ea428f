// How each encoder is told what quality to give. libav has no option for this that all of them read.
#pragma once

#include "av/libav.hpp"
#include "core/pixel_format.hpp"

namespace pixelmill {

/// The options that make `codec` encode with the constant quantiser `q`, on the codec's own scale.
/// Throws UsageError if it has no quantiser.
Tags constant_quantiser(const AVCodec& codec, const std::string& q);

/// Whether one of `options` fixes the quantiser or the average bit rate in a way that `codec` obeys.
bool sets_quantiser_or_bit_rate(const AVCodec& codec, const Tags& options);

/// Whether `codec`, left to itself, aims at one bit rate for pictures of any size.
bool has_fixed_default_bit_rate(const AVCodec& codec);

/// In bits a second, as an option's value. It is kept within the range that encoders accept.
std::string bit_rate_for(Size size, double frame_rate, double bits_per_pixel);

} // namespace pixelmill
