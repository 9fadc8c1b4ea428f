// Images for the code that the vectoriser writes. A texel has `count` words, and a read gives the `n`th of each lane's.
// Reads clamp their coordinates, so they need no mask.

typedef uint pm_sampler;

typedef struct {
    __global uint *words;
    int width, height;
    // In a fused pass, an image may be just the work items' own pixels, on their way from one filter to the next.
    bool is_held;
    uint16 held[4];
} pm_LaneImage;

// `header` is a `pm_image` of image_buffers.cl.
INLINE pm_LaneImage pm_stored_image(__global uint *header)
{
    const pm_LaneImage image = {header + 32, header[0] & 0xffff, header[0] >> 16, false};
    return image;
}

INLINE pm_LaneImage pm_image_of(pm_Buffer picture)
{
    const pm_LaneImage image = {picture.words, picture.width, picture.height, false};
    return image;
}

INLINE pm_LaneImage pm_held_image(Place at, int texel, Pixel p)
{
    pm_LaneImage image = {0, at.width, at.height, true};
    pm_pack(texel, p, image.held);
    return image;
}

INLINE int pm_clamp_index(int i, int size) { return i < 0 ? 0 : i < size ? i : size - 1; }

INLINE __global uint *pm_image_row(const pm_LaneImage *image, int y, int count)
{
    return image->words + pm_clamp_index(y, image->height) * image->width * count;
}

INLINE uint pm_read_one(const pm_LaneImage *image, int x, int y, int count, int n)
{
    return pm_image_row(image, y, count)[pm_clamp_index(x, image->width) * count + n];
}

// A pass with scattered reads goes down its tiles row by row, which a CPU does not foresee. Most warps then soon need
// the texels a few rows further down. An address beyond the picture does no harm.
INLINE void pm_prefetch_below(const pm_LaneImage *image, int index, int count)
{
#ifdef __SSE__
    __builtin_prefetch((const void *)(size_t)(image->words + (long)(index + 4 * image->width) * count));
#endif
}

INLINE uint16 pm_read_scattered(const pm_LaneImage *image, uint16 x, uint16 y, int count, int n)
{
    const int16 index = bound(as_int16(y), 0, image->height - 1) * image->width + bound(as_int16(x), 0, image->width - 1);
    pm_prefetch_below(image, index.s0, count);
    return gather(image->words + n, index * count);
}

// The texel at column `x + right` of an image with one word for each, where the kernel reads both `x` and `x + 1`, as
// linear filtering does. A gather takes its time for each load, so the two reads share one of 64 bits.
INLINE uint16 pm_read_of_pair(const pm_LaneImage *image, uint16 x, uint16 y, int right)
{
    const int16 start = bound(as_int16(x), 0, image->width - 2);
    const int16 index = bound(as_int16(y), 0, image->height - 1) * image->width + start;
    pm_prefetch_below(image, index.s0, 1);
    ulong8 low, high;
#if defined(__AVX512F__)
#define pm_gather_pairs(part) as_ulong8(__builtin_ia32_gathersiv8di((long8)0, (const void *)(size_t)image->words, index.part, 0xff, 4))
    low = pm_gather_pairs(lo), high = pm_gather_pairs(hi);
#else
    UNROLL for (int i = 0; i < 8; i++)
        low[i] = pm_at(ulong, image->words + index[i]), high[i] = pm_at(ulong, image->words + index[i + 8]);
#endif
    const uint16 first = (uint16)(as_uint16(low).even, as_uint16(high).even);
    const uint16 second = (uint16)(as_uint16(low).odd, as_uint16(high).odd);
    return bound(as_int16(x) + right, 0, image->width - 1) > start ? second : first;
}

// Where 16 texels start that include column `x` and end within the row. In a narrower picture they start before the
// row, at worst in the picture's header.
INLINE int pm_window_start(const pm_LaneImage *image, int x)
{
    x = x > 0 ? x : 0;
    return x < image->width - LANES ? x : image->width - LANES;
}

INLINE uint16 pm_read_window(const pm_LaneImage *image, int start, int16 columns, int y, int count, int n)
{
    __global const pm_loose_words *run = (__global const pm_loose_words *)(pm_image_row(image, y, count) + start * count);
    if (count == 4) {
        if (image->width < LANES) // The window would start before the header.
            return gather(pm_image_row(image, y, count) + n, columns * count);
        const pm_Words texels = {{run[0], run[1], run[2], run[3]}};
        return pm_permute(pm_parted(texels, count).word[n], columns - start);
    }
    const uint16 words = count == 1 ? run[0] : pm_every_other(n, run[0], run[1]);
    return pm_permute(words, columns - start);
}

// The texels from column `x` on. At an edge the window stays inside, and the permutation repeats the last column.
// That needs no branch, so the taps of a stencil share their work.
INLINE uint16 pm_read_run(const pm_LaneImage *image, int x, int y, int count, int n)
{
    return pm_read_window(image, pm_window_start(image, x), bound(x + LANE_OFFSETS, 0, image->width - 1), y, count, n);
}

// For a row that is read from left to right. An address beyond the picture does no harm.
INLINE void pm_prefetch_run(const pm_LaneImage *image, int x, int y, int count)
{
#ifdef __SSE__
    if (!image->is_held)
        __builtin_prefetch((const void *)((size_t)(pm_image_row(image, y, count) + x * count) + 2048));
#endif
}

// In a loop that moves `x`, taps share no work, and a branch costs less than the permutation.
INLINE uint16 pm_read_moving_run(const pm_LaneImage *image, int x, int y, int count, int n)
{
    if (__builtin_expect(x >= 0 && x <= image->width - LANES, 1))
        return pm_read_window(image, x, x + LANE_OFFSETS, y, count, n);
    return pm_read_run(image, x, y, count, n);
}

INLINE uint16 pm_read_own(const pm_LaneImage *image, int x, int y, int count, int n)
{
    return image->is_held ? image->held[n] : pm_read_run(image, x, y, count, n);
}

// Any columns of one row. They often lie within one window.
INLINE uint16 pm_read_row(const pm_LaneImage *image, uint16 x, int y, int count, int n)
{
    const int16 columns = bound(as_int16(x), 0, image->width - 1);
    const int start = pm_window_start(image, columns.s0 < columns.sf ? columns.s0 : columns.sf);
    if (pm_all_lanes(as_uint16(as_uint16(columns - start) < (uint)LANES)))
        return pm_read_window(image, start, columns, y, count, n);
    return pm_gather_words(pm_memory_at(pm_image_row(image, y, count) + n), as_uint16(columns) * (uint)(4 * count), ~0u);
}

// For texels that are likely to follow each other in a row, as when a kernel works out x and y from one id.
INLINE uint16 pm_read_likely(const pm_LaneImage *image, uint16 x, uint16 y, int count, int n)
{
    if (pm_is_run(x, 1, ~0u) && pm_is_run(y, 0, ~0u))
        return pm_read_run(image, x.s0, y.s0, count, n);
    const int16 index = bound(as_int16(y), 0, image->height - 1) * image->width + bound(as_int16(x), 0, image->width - 1);
    return pm_gather_words(pm_memory_at(image->words + n), as_uint16(index) * (uint)(4 * count), ~0u);
}

INLINE uint16 pm_lanes_inside(const pm_LaneImage *image, uint16 x, uint16 y)
{
    return as_uint16((x < (uint)image->width) & (y < (uint)image->height));
}

INLINE void pm_write_scattered(pm_LaneImage *image, uint16 x, uint16 y, const uint16 words[4], int count, uint16 mask)
{
    pm_store_scattered((pm_Memory)image->words, (y * (uint)image->width + x) * (uint)(4 * count), 4, words, count,
                       mask & pm_lanes_inside(image, x, y));
}

INLINE void pm_write_run(pm_LaneImage *image, int x, int y, const uint16 words[4], int count, uint16 mask)
{
    pm_store_pixels((pm_Memory)(pm_image_row(image, y, count) + (long)x * count), words, count,
                    mask & pm_lanes_inside(image, pm_steps(x, 1), y));
}

INLINE void pm_write_likely(pm_LaneImage *image, uint16 x, uint16 y, const uint16 words[4], int count, uint16 mask)
{
    if (pm_is_run(x, 1, mask) && pm_is_run(y, 0, mask))
        pm_write_run(image, x.s0, y.s0, words, count, mask);
    else
        pm_write_scattered(image, x, y, words, count, mask);
}

INLINE void pm_write_own(pm_LaneImage *image, int x, int y, const uint16 words[4], int count, uint16 mask)
{
    if (!image->is_held)
        pm_write_run(image, x, y, words, count, mask);
    else
        UNROLL for (int n = 0; n < count; n++)
            image->held[n] = as_int16(mask) ? words[n] : image->held[n];
}
