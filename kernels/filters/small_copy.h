// For filters that measure a small copy of the luma, which they keep as floats.

INLINE void write_floats(__global float *first, lane values)
{
    write_ints((__global int *)first, pm_reinterpret(values, int));
}

// Of the numbers in `a` and then `b`, the sums of neighbouring pairs.
#if LANES == 16
#define PAIR_SUMS(type, a, b) ((type)(a.even, b.even) + (type)(a.odd, b.odd))
#else
#define PAIR_SUMS(type, a, b) (a + b)
#endif

// The mean of each block of `factor` pixels a side, which is a power of two. It reads only so many of the block's rows.
INLINE lane block_means(Luma source, Place at, int factor, int rows)
{
    lane sums[8]; // Like the digits of a binary counter: sums[n] waits for a partner, with 2^n columns in each lane.
    lane sum = 0.0f;
    const int step = factor / rows;
    for (int part = 0; part < factor; part++) {
        sum = 0.0f;
        for (int row = 0; row < rows; row++)
            sum += load_luma(source, at.x * factor + part * LANES, at.y * factor + step / 2 + row * step);
        int n = 0;
        for (; part >> n & 1; n++)
            sum = PAIR_SUMS(lane, sums[n], sum);
        sums[n] = sum;
    }
    return sum * (1.0f / (rows * factor));
}
