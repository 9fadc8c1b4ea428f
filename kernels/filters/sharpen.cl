//! Sharpens with an unsharp mask: adds the difference between the picture and a blurred copy.
//! param amount float 1 [0, 10] How much of the difference to add.
//! param sigma float 1 [0.3, 50] Of the blur, in pixels. 1 is about as wide as ffmpeg's 5x5 unsharp.
//! example sharpen amount=0.8
//! host gaussian
//! keeps grey
//! planes separate
//! pass across
//! pass down
#include "gaussian.h"

INLINE Pixel away_from(Pixel blurred, Pixel p, float amount)
{
    return blend(p, rgba(blurred.r, blurred.g, blurred.b, p.a), -amount);
}

Pixel down(Picture source, Picture original, Place at, __global const float *weights, int weights_count,
           float amount)
{
    return away_from(gaussian(source, at, 0, 1, weights, weights_count), load(original, at.x, at.y), amount);
}

Pixel grow_down(Picture source, Picture original, Place at, __global const int *first, int first_count,
                __global const float *weights, int taps, float amount)
{
    return away_from(resample_down(source, at, first, first_count, weights, taps, false),
                     load(original, at.x, at.y), amount);
}
