//! Blurs with a Gaussian.
//! param sigma float 2 [0, 200] The standard deviation, in pixels.
//! example blur sigma=4
//! host gaussian
//! keeps grey
//! planes separate
//! pass across
//! pass down
#include "alpha.h"
#include "gaussian.h"

Pixel down(Picture source, Picture original, Place at, __global const float *weights, int weights_count)
{
    return with_alpha_of(original, at, gaussian(source, at, 0, 1, weights, weights_count));
}

Pixel grow_down(Picture source, Picture original, Place at, __global const int *first, int first_count,
                __global const float *weights, int taps)
{
    return with_alpha_of(original, at, resample_down(source, at, first, first_count, weights, taps, false));
}
