//! Blurs with a Gaussian.
//! param sigma float 2 [0, 200] The standard deviation, in pixels.
//! example blur sigma=4
//! host gaussian
//! keeps grey
//! pass across
//! pass down
#include "gaussian.h"

Pixel across(Picture source, Place at, __global const float *weights, int weights_count)
{
    return gaussian(source, at, 1, 0, weights, weights_count);
}

Pixel down(Picture source, Place at, __global const float *weights, int weights_count)
{
    return gaussian(source, at, 0, 1, weights, weights_count);
}
