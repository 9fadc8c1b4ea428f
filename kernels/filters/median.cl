//! Replaces each channel by its median in a square, which removes specks and keeps edges.
//! param radius int 1 [1, 5] 1 is a square of 3x3, and 5 one of 11x11.
//! example median radius=2
//! host median
//! keeps grey
//! pass of_9
//! pass of_25
//! pass of_many
#include "ranked.h"

#define MOST_HELD (11 * 11 / 2 + 2)

// Forgetful selection: among two more than half of the values, neither the least nor the greatest can be the
// median. Both are dropped and the next value comes in, until one is left. No step depends on the values.
#define RETURN_MEDIAN(radius, EACH) \
    const int side = 2 * radius + 1, count = side * side, first = count / 2 + 2; \
    Ranked held[MOST_HELD]; \
    EACH for (int i = 1; i < first; i++) \
        held[i] = load_ranked(source, at.x + i % side - radius, at.y + i / side - radius); \
    EACH for (int n = first; n >= 3; n--) { \
        const int next = n == first ? 0 : 2 * first - 1 - n; \
        held[0] = load_ranked(source, at.x + next % side - radius, at.y + next / side - radius); \
        EACH for (int i = 0; i < n / 2; i++) \
            order(source, held + i, held + n - 1 - i); \
        EACH for (int i = 1; i < (n + 1) / 2; i++) \
            order(source, held, held + i); \
        EACH for (int i = n / 2; i < n - 1; i++) \
            order(source, held + i, held + n - 1); \
    } \
    const Pixel p = unranked(source, held[1]); \
    return rgba(p.r, p.g, p.b, load(source, at.x, at.y).a);

// The host chooses one. The small squares unroll into registers.
Pixel of_9(Picture source, Place at) { RETURN_MEDIAN(1, UNROLL) }
Pixel of_25(Picture source, Place at) { RETURN_MEDIAN(2, UNROLL) }
Pixel of_many(Picture source, Place at, int radius) { RETURN_MEDIAN(radius, ) }
