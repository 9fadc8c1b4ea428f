// Resampling along one direction. Each column or row of the result is a weighted sum of `taps` of the source's,
// starting at its entry in `first`. `weights` has one line of `count` numbers for each tap.

// A transparent pixel's colour must not show in its neighbours, so colours may be weighted `by_alpha`.
INLINE Pixel add_tap(Pixel sum, Pixel p, lane weight, bool by_alpha)
{
    return accumulate(sum, rgba(p.r, p.g, p.b, 1.0f), by_alpha ? weight * p.a : weight);
}

INLINE Pixel from_taps(Pixel sum, bool by_alpha)
{
    if (!by_alpha)
        return rgba(sum.r, sum.g, sum.b, 1.0f);
    const lane gain = 1.0f / greater(sum.a, 1e-6f);
    return rgba(sum.r * gain, sum.g * gain, sum.b * gain, sum.a);
}

INLINE Pixel resample_across(Picture picture, Place at, __global const int *first, int count,
                             __global const float *weights, int taps, bool by_alpha)
{
    const lane_int offsets = read_ints(first + at.x) - first[at.x];
    Pixel sum = plain(0.0f);
    for (int tap = 0; tap < taps; tap++)
        sum = add_tap(sum, fetch_in_row(picture, first[at.x] + tap, offsets, at.y),
                      read_floats(weights + tap * count + at.x), by_alpha);
    return from_taps(sum, by_alpha);
}

INLINE Pixel resample_down(Picture picture, Place at, __global const int *first, int count,
                           __global const float *weights, int taps, bool by_alpha)
{
    Pixel sum = plain(0.0f);
    for (int tap = 0; tap < taps; tap++)
        sum = add_tap(sum, load(picture, at.x, first[at.y] + tap), weights[tap * count + at.y], by_alpha);
    return from_taps(sum, by_alpha);
}
