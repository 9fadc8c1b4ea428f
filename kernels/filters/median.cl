//! Replaces each channel by its median in a square, which removes specks and keeps edges.
//! param radius int 1 [1, 5] 1 is a square of 3x3, and 5 one of 11x11.
//! example median radius=2
//! host median
//! keeps grey
//! planes separate
//! pass of_9
//! pass of_many
#include "alpha.h"
#include "ranked.h"

INLINE void sort_three(Picture source, Ranked *a, Ranked *b, Ranked *c)
{
    order(source, a, b), order(source, b, c), order(source, a, b);
}

// For subsampled chroma. Each pixel's square takes four of its nine votes from the pixel's own sample, so that changes
// only if all three other samples lie to one side of it. This is the mean for the four pixels that share a sample.
INLINE Pixel of_shared_samples(Picture source, Place at)
{
    const Ranked own = load_ranked(source, at.x, at.y);
    Pixel mean = plain(0.0f);
    UNROLL for (int i = 0; i < 4; i++) {
        const int x = at.x + i % 2 * 2 - 1, y = at.y + i / 2 * 2 - 1;
        Ranked low = load_ranked(source, x, at.y), middle = load_ranked(source, x, y);
        Ranked high = load_ranked(source, at.x, y), median = own;
        sort_three(source, &low, &middle, &high);
        sort_three(source, &low, &median, &high);
        mean = accumulate(mean, unranked(source, median), 0.25f);
    }
    return mean;
}

// The host chooses one of the two passes.

// With the rows of a square of 3x3 sorted, and then its columns, the median is that of the rising diagonal.
Pixel of_9(Picture source, Place at, int2 subsampling)
{
    if (subsampling.x * subsampling.y > 1)
        return of_shared_samples(source, at);
    Ranked s[9];
    UNROLL for (int i = 0; i < 9; i++)
        s[i] = load_ranked(source, at.x + i % 3 - 1, at.y + i / 3 - 1);
    UNROLL for (int i = 0; i < 3; i++)
        sort_three(source, s + 3 * i, s + 3 * i + 1, s + 3 * i + 2);
    UNROLL for (int i = 0; i < 3; i++)
        sort_three(source, s + i, s + i + 3, s + i + 6);
    sort_three(source, s + 2, s + 4, s + 6);
    return with_alpha_of(source, at, unranked(source, s[4]));
}

#ifndef ON_PLANES
Pixel of_many(Picture source, Place at, int radius, int depth)
{
    return with_alpha_of(source, at, median_by_bits(source, at, radius, depth));
}
#endif
