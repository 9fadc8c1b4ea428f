// Pixels that can be put in order, channel by channel. A CPU compares them as whole numbers, as they are stored.
// For RGBA it then takes all channels in one instruction.
//
// `median_by_bits` finds the median of a square of pixels one bit at a time, from the highest: it is the largest level
// with at most half of the pixels below it.
// `depth` is the picture's number of bits. It is for RGBA alone.

#define WIDEST 11

#if LANES > 1 && defined(ON_PLANES)

// The samples of the plane that the filter is called for: luma, or Cb and Cr.
typedef struct {
    pm_lane_shorts samples[2];
} Ranked;

INLINE Ranked load_ranked(Picture picture, int x, int y)
{
    const int first = picture.view == pm_chroma_plane;
    const Ranked p = {{pm_load_shorts(picture.frame, picture.layout, first, x, y),
                       pm_load_shorts(picture.frame, picture.layout, 2 * first, x, y)}};
    return p;
}

INLINE Pixel unranked(Picture picture, Ranked p)
{
#define ranked_samples(channel) pm_convert(p.samples[channel == 2], lane)
    return pm_pixels_from(picture, ranked_samples);
}

INLINE void order(Picture picture, Ranked *low, Ranked *high)
{
    UNROLL for (int n = 0; n < 2; n++) {
        const pm_lane_shorts a = low->samples[n], b = high->samples[n];
        low->samples[n] = a < b ? a : b, high->samples[n] = a < b ? b : a;
    }
}

#elif LANES == 16

typedef struct {
    uint16 words[2];
} Ranked;

INLINE Ranked load_ranked(Picture picture, int x, int y)
{
    uint16 words[4];
    pm_buffer_words(picture, x, y, words);
    Ranked p;
    UNROLL for (int n = 0; n < pm_words_per_pixel(picture); n++)
        p.words[n] = words[n];
    return p;
}

INLINE Pixel unranked(Picture picture, Ranked p)
{
    const uint16 words[4] = {p.words[0], p.words[1]};
    return pm_unpack(picture.texel, words);
}

#define order_as(level, count, n) { \
        typedef level levels __attribute__((ext_vector_type(count))); \
        const levels a = __builtin_astype(low->words[n], levels), b = __builtin_astype(high->words[n], levels); \
        low->words[n] = as_uint16(a < b ? a : b), high->words[n] = as_uint16(a < b ? b : a); \
    }

INLINE void order(Picture picture, Ranked *low, Ranked *high)
{
    if (picture.texel == pm_rgba8) {
        order_as(uchar, 64, 0)
    } else {
        order_as(ushort, 32, 0)
        order_as(ushort, 32, 1)
    }
}

// A comparison gives -1 for true. There are two independent sums, so that the CPU can work on both at once.
#define below_as(levels, i, n) __builtin_astype(__builtin_astype(square[n][i], levels) < guess, levels)
#define search_as(level, lanes, n) { \
        typedef level levels __attribute__((ext_vector_type(lanes))); \
        levels found = 0; \
        for (int bit = 8 * sizeof(level) - 1; bit >= 0; bit--) { \
            const levels guess = found | (level)(1 << bit); \
            levels even = -below_as(levels, 0, n), odd = 0; \
            _Pragma("unroll 4") for (int i = 1; i < count; i += 2) \
                odd -= below_as(levels, i, n), even -= below_as(levels, i + 1, n); \
            found = even + odd <= (level)(count / 2) ? guess : found; \
        } \
        median.words[n] = as_uint16(found); \
    }

INLINE Pixel median_by_bits(Picture picture, Place at, int radius, int depth)
{
    uint16 square[2][WIDEST * WIDEST];
    int count = 0;
    for (int y = -radius; y <= radius; y++) {
        for (int x = -radius; x <= radius; x++, count++) {
            const Ranked p = load_ranked(picture, at.x + x, at.y + y);
            UNROLL for (int n = 0; n < pm_words_per_pixel(picture); n++)
                square[n][count] = p.words[n];
        }
    }
    Ranked median;
    if (picture.texel == pm_rgba8) {
        search_as(uchar, 64, 0)
    } else {
        search_as(ushort, 32, 0)
        search_as(ushort, 32, 1)
    }
    return unranked(picture, median);
}

#else

typedef Pixel Ranked;

INLINE Ranked load_ranked(Picture picture, int x, int y) { return load(picture, x, y); }
INLINE Pixel unranked(Picture picture, Ranked p) { return p; }

INLINE void order(Picture picture, Ranked *low, Ranked *high)
{
    const Pixel a = *low, b = *high;
    *low = rgba(lesser(a.r, b.r), lesser(a.g, b.g), lesser(a.b, b.b), 0.0f);
    *high = rgba(greater(a.r, b.r), greater(a.g, b.g), greater(a.b, b.b), 0.0f);
}

#ifndef ON_PLANES
INLINE Pixel median_by_bits(Picture picture, Place at, int radius, int depth)
{
    const float level = 1.0f / ((1 << depth) - 1);
    float3 found = 0.0f;
    for (int bit = depth - 1; bit >= 0; bit--) {
        const float3 guess = found + (1 << bit), limit = (guess - 0.5f) * level;
        int3 below = 0;
        for (int y = -radius; y <= radius; y++) {
            for (int x = -radius; x <= radius; x++) {
                const Pixel p = load(picture, at.x + x, at.y + y);
                below -= (float3)(p.r, p.g, p.b) < limit;
            }
        }
        found = below <= 2 * radius * (radius + 1) ? guess : found;
    }
    return plain((float4)(found * level, 0.0f));
}
#endif

#endif
