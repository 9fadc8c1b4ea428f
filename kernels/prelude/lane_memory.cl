// Loads and stores for the code that the vectoriser writes. A lane that is not active touches no memory, unless that
// lies between what two active lanes read.
// Offsets count bytes and are signed. `bytes`, `stride` and `count` are literals, so branches on them cost nothing.
// A number of fewer than four bytes lies in the low bits of its word. A load may leave anything in the others.

typedef __global uchar *pm_Memory;
#define pm_memory_at(pointer) ((pm_Memory)(size_t)(pointer))
// The number at an address, whatever its alignment, and whatever type it was written as.
#define pm_at(type, address) (*(__global pm_any_##type *)(address))
#define PM_ANY(type) typedef type __attribute__((aligned(1), may_alias)) pm_any_##type;
PM_ANY(uchar) PM_ANY(ushort) PM_ANY(uint) PM_ANY(ulong) PM_ANY(uchar16) PM_ANY(ushort16) PM_ANY(uint16)

INLINE uint pm_load_one(pm_Memory base, int offset, int bytes)
{
    return bytes == 4 ? pm_at(uint, base + offset) : bytes == 2 ? pm_at(ushort, base + offset) : base[offset];
}

INLINE uint16 pm_gather_words(pm_Memory base, uint16 offsets, uint16 mask)
{
    const int16 at = as_int16(offsets), active = as_int16(mask);
#if defined(__AVX512F__)
    return as_uint16(__builtin_ia32_gathersiv16si((int16)0, (const void *)(size_t)base, at, pm_mask_bits(mask), 1));
#elif defined(__AVX2__)
#define pm_gather_half(part) __builtin_ia32_gatherd_d256((int8)0, (const int *)(size_t)base, at.part, active.part, 1)
    return as_uint16((int16)(pm_gather_half(lo), pm_gather_half(hi)));
#else
    uint16 words;
    UNROLL for (int i = 0; i < LANES; i++)
        words[i] = pm_at(uint, base + (at & active)[i]);
    return words;
#endif
}

// Out of line, since it is long. The lanes go in order, so the last one to write a place wins, as without vectors.
static __attribute__((noinline)) void pm_scatter(pm_Memory base, int16 offsets, int bytes, uint16 words, uint16 mask)
{
#define pm_scatter_as(type) \
    UNROLL for (int i = 0; i < LANES; i++) \
        if (mask[i]) \
            pm_at(type, base + offsets[i]) = words[i]
    if (bytes == 4) {
        pm_scatter_as(uint);
    } else if (bytes == 2) {
        pm_scatter_as(ushort);
    } else {
        pm_scatter_as(uchar);
    }
}

INLINE uint16 pm_load_words(pm_Memory first, uint16 mask)
{
#if defined(__AVX512F__)
    return as_uint16(__builtin_ia32_loaddqusi512_mask((const int *)(size_t)first, (int16)0, pm_mask_bits(mask)));
#elif defined(__AVX2__)
#define pm_load_half(n, part) __builtin_ia32_maskloadd256((const int8 *)(size_t)first + n, as_int8(mask.part))
    return as_uint16((int16)(pm_load_half(0, lo), pm_load_half(1, hi)));
#else
    if (pm_all_lanes(mask))
        return pm_at(uint16, first);
    uint words[LANES] = {0};
    for (int i = 0; i < LANES; i++)
        if (mask[i])
            words[i] = pm_at(uint, first + 4 * i);
    return vload16(0, words);
#endif
}

INLINE void pm_store_words(pm_Memory first, uint16 words, uint16 mask)
{
#if defined(__AVX512F__)
    __builtin_ia32_storedqusi512_mask((int *)(size_t)first, as_int16(words), pm_mask_bits(mask));
#else
    if (__builtin_expect(pm_all_lanes(mask), 1))
        pm_at(uint16, first) = words;
    else
        pm_scatter(first, 4 * LANE_OFFSETS, 4, words, mask);
#endif
}

// A narrow number is taken from the aligned word around it, which lies in the same page.
#define pm_word_offsets(offsets, bytes) (bytes == 4 ? (offsets) : (offsets) & ~3u)
#define pm_from_word(words, offsets, bytes) (bytes == 4 ? (words) : (words) >> ((offsets) & 3u) * 8u)

INLINE uint16 pm_load_scattered(pm_Memory base, uint16 offsets, int bytes, uint16 mask)
{
    return pm_from_word(pm_gather_words(base, pm_word_offsets(offsets, bytes), mask), offsets, bytes);
}

// For offsets that often lie within 16 words, as those of clamped coordinates do. One load then serves all lanes.
INLINE uint16 pm_load_nearby(pm_Memory base, uint16 offsets, int bytes, uint16 mask)
{
    const uint16 at = pm_word_offsets(offsets, bytes);
    const uint first = at.s0 < at.sf ? at.s0 : at.sf, span = (at.s0 < at.sf ? at.sf : at.s0) - first;
    const uint16 distance = at - first;
    if (span >= 4 * LANES || !pm_all_lanes(mask & as_uint16((distance <= span) & ((distance & 3u) == 0))))
        return pm_load_scattered(base, offsets, bytes, mask);
    const uint16 words = pm_load_words(base + (int)first, as_uint16(pm_steps(0, 4) <= span));
    return pm_from_word(pm_permute(words, as_int16(distance / 4u)), offsets, bytes);
}

INLINE uint16 pm_load_strided(pm_Memory base, uint offset, int stride, int bytes, uint16 mask)
{
    const pm_Memory first = base + (int)pm_word_offsets(offset, bytes);
    if (stride == 4)
        return pm_from_word(pm_load_words(first, mask), offset, bytes);
    if (stride > 16 || stride < -16 || (stride % 4 != 0 && stride != bytes))
        return stride == 3 ? pm_load_nearby(base, pm_steps(offset, stride), bytes, mask)
                           : pm_load_scattered(base, pm_steps(offset, stride), bytes, mask);
    if (__builtin_expect(!pm_all_lanes(mask), 0))
        return pm_load_scattered(base, pm_steps(offset, stride), bytes, mask);
    if (stride == bytes)
        return bytes == 1 ? pm_convert(pm_at(uchar16, base + (int)offset), uint16)
                          : pm_convert(pm_at(ushort16, base + (int)offset), uint16);

    // Up to four vectors cover the words from the lowest to the highest. The last one ends at the highest.
    const int step = stride / 4, lowest = step < 0 ? 15 * step : 0, highest = step < 0 ? 0 : 15 * step;
    uint16 words = 0;
    UNROLL for (int n = 0; n < 4; n++) {
        const int start = lowest + 16 * n < highest - 15 ? lowest + 16 * n : highest - 15;
        const int16 index = LANE_OFFSETS * step - start;
        if (lowest + 16 * n <= highest)
            words = index >= 0 ? pm_permute(pm_at(uint16, first + 4 * start), index) : words;
    }
    return pm_from_word(words, offset, bytes);
}

// Each lane stores `count` numbers, one after the other.
INLINE void pm_store_scattered(pm_Memory base, uint16 offsets, int bytes, const uint16 words[4], int count, uint16 mask)
{
    UNROLL for (int n = 0; n < 4; n++)
        if (n < count)
            pm_scatter(base + 4 * n, as_int16(offsets), bytes, words[n], mask);
}

// Stores pixels of `count` words that follow each other.
INLINE void pm_store_pixels(pm_Memory first, const uint16 words[4], int count, uint16 mask)
{
    UNROLL for (int n = 0; n < 4; n++) {
        const int16 pixel = (LANE_OFFSETS + 16 * n) / count, part = LANE_OFFSETS % count;
        uint16 merged = 0;
        UNROLL for (int word = 0; word < 4; word++)
            if (word < count)
                merged = part == word ? pm_permute(words[word], pixel) : merged;
        if (n < count)
            pm_store_words(first + 64 * n, merged, pm_permute(mask, pixel));
    }
}

INLINE void pm_store_strided(pm_Memory base, uint offset, int stride, int bytes, const uint16 words[4], int count,
                             uint16 mask)
{
    const pm_Memory first = base + (int)offset;
    if (bytes == 4 && stride == 4 * count) {
        pm_store_pixels(first, words, count, mask);
#if defined(__AVX512BW__)
    } else if (bytes == 1 && stride == 4) {
        typedef char pm_bytes __attribute__((vector_size(64)));
        __builtin_ia32_storedquqi512_mask((pm_bytes *)(size_t)first, __builtin_astype(words[0], pm_bytes),
                                          __builtin_ia32_cvtb2mask512(__builtin_astype(mask & 0xffu, pm_bytes)));
#endif
    } else if (bytes == 1 && stride == 1 && pm_all_lanes(mask)) {
        pm_at(uchar16, first) = pm_convert(words[0], uchar16);
    } else {
        pm_store_scattered(base, pm_steps(offset, stride), bytes, words, count, mask);
    }
}

// For offsets that are likely to lie `stride` apart, as those of clamped coordinates do away from the edges.
INLINE bool pm_is_run(uint16 values, int stride, uint16 mask)
{
    return __builtin_expect(!pm_any_lane(mask & as_uint16(values != pm_steps(values.s0, stride))), 1);
}

INLINE uint16 pm_load_likely(pm_Memory base, uint16 offsets, int stride, int bytes, uint16 mask)
{
    if (pm_is_run(offsets, stride, mask))
        return pm_load_strided(base, offsets.s0, stride, bytes, mask);
    return pm_load_scattered(base, offsets, bytes, mask);
}

INLINE void pm_store_likely(pm_Memory base, uint16 offsets, int stride, int bytes, const uint16 words[4], int count,
                            uint16 mask)
{
    if (pm_is_run(offsets, stride, mask))
        pm_store_strided(base, offsets.s0, stride, bytes, words, count, mask);
    else
        pm_store_scattered(base, offsets, bytes, words, count, mask);
}

// Pixels of two or four words, such as a float4, are loaded whole.
typedef struct {
    uint16 word[4];
} pm_Words;

INLINE uint4 pm_load_one_pixel(pm_Memory base, int offset, int count)
{
    const pm_Memory first = base + offset;
    return (uint4)(pm_at(uint, first), pm_at(uint, first + 4), count == 4 ? pm_at(uint, first + 8) : 0,
                   count == 4 ? pm_at(uint, first + 12) : 0);
}

INLINE pm_Words pm_load_scattered_pixels(pm_Memory base, uint16 offsets, int count, uint16 mask)
{
    pm_Words pixels;
    UNROLL for (int n = 0; n < 4; n++)
        pixels.word[n] = n < count ? pm_gather_words(base + 4 * n, offsets, mask) : 0;
    return pixels;
}

// The even or the odd words of two vectors. Left to itself, the compiler takes several instructions for this.
INLINE uint16 pm_every_other(int odd, uint16 one, uint16 other)
{
#if defined(__AVX512F__)
    return as_uint16(__builtin_ia32_vpermi2vard512(as_int16(one), 2 * LANE_OFFSETS + odd, as_int16(other)));
#else
    return odd ? (uint16)(one.odd, other.odd) : (uint16)(one.even, other.even);
#endif
}

// From 16 pixels as they lie in memory, to one vector for each of their words.
INLINE pm_Words pm_parted(pm_Words run, int count)
{
    const uint16 even = pm_every_other(0, run.word[0], run.word[1]), odd = pm_every_other(1, run.word[0], run.word[1]);
    const uint16 later_even = pm_every_other(0, run.word[2], run.word[3]);
    const uint16 later_odd = pm_every_other(1, run.word[2], run.word[3]);
    const pm_Words two = {{even, odd}};
    const pm_Words four = {{pm_every_other(0, even, later_even), pm_every_other(0, odd, later_odd),
                            pm_every_other(1, even, later_even), pm_every_other(1, odd, later_odd)}};
    return count == 2 ? two : four;
}

// For pixels that are likely to follow each other.
INLINE pm_Words pm_load_likely_pixels(pm_Memory base, uint16 offsets, int count, uint16 mask)
{
    if (__builtin_expect(!pm_all_lanes(mask & as_uint16(offsets == pm_steps(offsets.s0, 4 * count))), 0))
        return pm_load_scattered_pixels(base, offsets, count, mask);
    pm_Words run;
    UNROLL for (int n = 0; n < 4; n++)
        run.word[n] = n < count ? pm_at(uint16, base + (int)offsets.s0 + 64 * n) : 0;
    return pm_parted(run, count);
}

// As pm_load_nearby.
INLINE pm_Words pm_load_nearby_pixels(pm_Memory base, uint16 offsets, int count, uint16 mask)
{
    const uint size = 4 * count, first = offsets.s0 < offsets.sf ? offsets.s0 : offsets.sf;
    const uint span = (offsets.s0 < offsets.sf ? offsets.sf : offsets.s0) - first;
    const uint16 distance = offsets - first;
    if (span >= size * LANES || !pm_all_lanes(mask & as_uint16((distance <= span) & (distance % size == 0))))
        return pm_load_scattered_pixels(base, offsets, count, mask);
    pm_Words pixels;
    UNROLL for (int n = 0; n < 4; n++)
        pixels.word[n] = n < count ? pm_load_words(base + (int)first + 64 * n, as_uint16(pm_steps(64 * n, 4) < span + size)) : 0;
    pixels = pm_parted(pixels, count);
    UNROLL for (int n = 0; n < 4; n++)
        pixels.word[n] = pm_permute(pixels.word[n], as_int16(distance / size));
    return pixels;
}
