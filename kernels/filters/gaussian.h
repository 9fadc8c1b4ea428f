// The passes of a Gaussian blur except the last, which each filter writes itself. The host chooses the method:
// - A narrow blur goes `across`, and then down. `weights` holds those of the centre and of one side.
// - A wide blur takes the same time at any width. Half of its variance is spent in shrinking the picture, and
//   half in growing it again: `shrink_down`, `resize_across` twice, and then down.
#include "resampling.h"

INLINE Pixel gaussian(Picture picture, Place at, int dx, int dy, __global const float *weights, int count)
{
    Pixel sum = accumulate(plain(0.0f), load(picture, at.x, at.y), weights[0]);
    for (int i = 1; i < count; i++) {
        sum = accumulate(sum, load(picture, at.x - i * dx, at.y - i * dy), weights[i]);
        sum = accumulate(sum, load(picture, at.x + i * dx, at.y + i * dy), weights[i]);
    }
    return rgba(sum.r, sum.g, sum.b, 1.0f);
}

Pixel across(Picture source, Place at, __global const float *weights, int weights_count)
{
    return gaussian(source, at, 1, 0, weights, weights_count);
}

Pixel shrink_down(Picture source, Place at, __global const int *first, int first_count,
                  __global const float *weights, int taps)
{
    return resample_down(source, at, first, first_count, weights, taps, false);
}

Pixel resize_across(Picture source, Place at, __global const int *first, int first_count,
                    __global const float *weights, int taps)
{
    return resample_across(source, at, first, first_count, weights, taps, false);
}
