// Pixels that can be put in order, channel by channel. A CPU compares them as they are stored, in 8 or 16 bits,
// and so takes all channels in one instruction.

#if LANES == 16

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

#else

typedef Pixel Ranked;

INLINE Ranked load_ranked(Picture picture, int x, int y) { return load(picture, x, y); }
INLINE Pixel unranked(Picture picture, Ranked p) { return p; }

INLINE void order(Picture picture, Ranked *low, Ranked *high)
{
    const Pixel a = *low, b = *high;
    *low = rgba(fmin(a.r, b.r), fmin(a.g, b.g), fmin(a.b, b.b), 0.0f);
    *high = rgba(fmax(a.r, b.r), fmax(a.g, b.g), fmax(a.b, b.b), 0.0f);
}

#endif
