//! Resizes the picture, without aliasing when it shrinks.
//! A side that is not given follows the other, with square pixels and an even length.
//! With both sides given, the sample aspect ratio changes so that players show the same shape, unless the picture is to fit.
//! param width int 0 [0, 16384] In pixels. 0 follows the height.
//! param height int 0 [0, 16384] In pixels. 0 follows the width.
//! param method bilinear|bicubic|lanczos bicubic From the softest and fastest to the sharpest.
//! param fit stretch|pad|crop stretch For a size of another shape: pad shows the whole picture within a border, and crop fills the size with its middle. Both give square pixels.
//! param color colour black Of the border that fit=pad adds.
//! example scale width=640
//! host scale
//! keeps grey
//! planes separate
//! pass across
//! pass down
//! pass border
#include "border.h"
#include "resampling.h"

Pixel across(Picture source, Place at, __global const int *first, int first_count,
             __global const float *weights, int taps, bool has_alpha)
{
    return resample_across(source, at, first, first_count, weights, taps, has_alpha);
}

Pixel down(Picture source, Place at, __global const int *first, int first_count,
           __global const float *weights, int taps, bool has_alpha)
{
    return resample_down(source, at, first, first_count, weights, taps, has_alpha);
}
