//! Resizes the picture, without aliasing when it shrinks.
//! A side that is not given follows the other, with square pixels and an even length.
//! With both sides given, the sample aspect ratio changes so that players show the same shape.
//! param width int 0 [0, 16384] In pixels. 0 follows the height.
//! param height int 0 [0, 16384] In pixels. 0 follows the width.
//! param method bilinear|bicubic|lanczos bicubic From the softest and fastest to the sharpest.
//! example scale width=640
//! host scale
//! keeps grey
//! pass across
//! pass down

// For each column or row of the result, the host gives the first one of the source that it takes from,
// and the weights of `taps` of them, in a table with one line for each tap.

// A transparent pixel's colour must not show in its neighbours, so colours are weighted by their alpha.
INLINE Pixel add_tap(Pixel sum, Pixel p, lane weight, bool has_alpha)
{
    return accumulate(sum, rgba(p.r, p.g, p.b, 1.0f), has_alpha ? weight * p.a : weight);
}

INLINE Pixel finish(Pixel sum, bool has_alpha)
{
    if (!has_alpha)
        return rgba(sum.r, sum.g, sum.b, 1.0f);
    const lane gain = 1.0f / greater(sum.a, 1e-6f);
    return rgba(sum.r * gain, sum.g * gain, sum.b * gain, sum.a);
}

Pixel across(Picture source, Place at, __global const int *across_first, int across_first_count,
             __global const float *across_weights, int across_taps, bool has_alpha)
{
    const int first = across_first[at.x];
    const lane_int offsets = read_ints(across_first + at.x) - first;
    Pixel sum = plain(0.0f);
    for (int tap = 0; tap < across_taps; tap++)
        sum = add_tap(sum, fetch_in_row(source, first + tap, offsets, at.y),
                      read_floats(across_weights + tap * across_first_count + at.x), has_alpha);
    return finish(sum, has_alpha);
}

Pixel down(Picture source, Place at, __global const int *down_first, int down_first_count,
           __global const float *down_weights, int down_taps, bool has_alpha)
{
    Pixel sum = plain(0.0f);
    for (int tap = 0; tap < down_taps; tap++)
        sum = add_tap(sum, load(source, at.x, down_first[at.y] + tap),
                      down_weights[tap * down_first_count + at.y], has_alpha);
    return finish(sum, has_alpha);
}
