//! Sharpens with an unsharp mask: adds the difference between the picture and a blurred copy.
//! param amount float 1 [0, 10] How much of the difference to add.
//! param sigma float 1 [0.3, 50] Of the blur, in pixels. 1 is about as wide as ffmpeg's 5x5 unsharp.
//! example sharpen amount=0.8
//! host gaussian
//! keeps grey
//! pass across
//! pass down
#include "gaussian.h"

Pixel across(Picture source, Place at, __global const float *weights, int weights_count)
{
    return gaussian(source, at, 1, 0, weights, weights_count);
}

Pixel down(Picture source, Picture original, Place at, __global const float *weights, int weights_count,
           float amount)
{
    return blend(load(original, at.x, at.y), gaussian(source, at, 0, 1, weights, weights_count), -amount);
}
