//! Resizes the picture, without aliasing when it shrinks.
//! A side that is not given follows the other, with square pixels and an even length.
//! With both sides given, the sample aspect ratio changes so that players show the same shape, unless the picture is to fit.
//! param width int 0 [0, 16384] In pixels. 0 follows the height.
//! param height int 0 [0, 16384] In pixels. 0 follows the width.
//! param method bilinear|bicubic|lanczos|area bicubic The first three go from the softest to the sharpest. area is the fastest: it shrinks by averaging, and enlarges as bilinear does.
//! param fit stretch|pad|crop stretch For a size of another shape: pad shows the whole picture within a border, and crop fills the size with its middle. Both give square pixels.
//! param color colour black Of the border that fit=pad adds.
//! example scale width=640
//! host scale
//! keeps grey
//! planes separate
//! pass across
//! pass down
//! pass to_half
//! pass to_third
//! pass to_quarter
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

// `runs` holds `side` lanes that follow one another in a row. The result has the sum of each `side` neighbours.
INLINE lane neighbour_sums(const lane runs[4], int side)
{
    lane sum = 0.0f;
    UNROLL for (int n = 0; n < side; n++) {
        lane picked = runs[n];
#if LANES > 1
        UNROLL for (int i = 0; i < LANES; i++)
            picked[i] = runs[(side * i + n) / LANES][(side * i + n) % LANES];
#endif
        sum += picked;
    }
    return sum;
}

// The mean of each `side` by `side` pixels. It takes the place of both passes above where `area` shrinks by a
// whole factor, as for most mosaics.
INLINE Pixel block_mean(Picture source, Place at, int side, bool has_alpha)
{
    lane r[4], g[4], b[4], a[4];
    UNROLL for (int n = 0; n < side; n++) {
        Pixel sum = plain(0.0f);
        UNROLL for (int row = 0; row < side; row++)
            sum = add_tap(sum, load(source, side * at.x + n * LANES, side * at.y + row), 1.0f / (side * side), has_alpha);
        r[n] = sum.r, g[n] = sum.g, b[n] = sum.b, a[n] = sum.a;
    }
    return from_taps(rgba(neighbour_sums(r, side), neighbour_sums(g, side), neighbour_sums(b, side),
                          neighbour_sums(a, side)), has_alpha);
}

Pixel to_half(Picture source, Place at, bool has_alpha) { return block_mean(source, at, 2, has_alpha); }
Pixel to_third(Picture source, Place at, bool has_alpha) { return block_mean(source, at, 3, has_alpha); }
Pixel to_quarter(Picture source, Place at, bool has_alpha) { return block_mean(source, at, 4, has_alpha); }
