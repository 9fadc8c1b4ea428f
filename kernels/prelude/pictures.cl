// Reads and writes lanes of the pictures that lie between passes, in buffers or in images.
// `Picture`, `load`, `fetch` and `sample` are what filters see of either.

// As `Texel` in compute/texel.hpp.
enum { pm_rgba8, pm_rgba16, pm_rgba_float, pm_grey_float, pm_grey_int, pm_rgba_int, pm_grey8, pm_rgb8 };

// Packed rows. `texel` is a literal wherever a pass makes one of these, so the branches on it cost nothing.
typedef struct {
    __global uint *words;
    int width, height, texel;
} pm_Buffer;

INLINE int pm_words_per_pixel(pm_Buffer picture)
{
    return picture.texel == pm_rgba16 ? 2 : picture.texel == pm_rgba_float ? 4 : 1;
}

// Byte `n` of each word, from 0 to 1.
INLINE lane pm_unpack_byte(lane_uint words, int n)
{
#if LANES == 16 && defined(__FMA__)
    // Under the exponent of 2^23 the bits count as a whole number. That saves the conversion, and half the shifts.
    const float unit = (n % 2 ? 0x1p-8f : 1.0f) / 255;
    const lane raised = as_float16((words >> n / 2 * 16 & 255u << n % 2 * 8) | 0x4b000000u);
    const float zero = -0x1p23f * unit;
    return raised * unit + zero;
#else
    return bits(words, 8 * n, 8) * (1.0f / 255);
#endif
}

INLINE Pixel pm_unpack(int texel, const lane_uint words[4])
{
#define pm_float(n) pm_reinterpret(words[n], float)
#define pm_byte(n) pm_unpack_byte(words[0], n)
#define pm_short(n) (bits(words[n / 2], n % 2 * 16, 16) * (1.0f / 65535))
    switch (texel) {
    case pm_rgba8: return rgba(pm_byte(0), pm_byte(1), pm_byte(2), pm_byte(3));
    case pm_rgba16: return rgba(pm_short(0), pm_short(1), pm_short(2), pm_short(3));
    case pm_rgba_float: return rgba(pm_float(0), pm_float(1), pm_float(2), pm_float(3));
    default: return rgba(pm_float(0), pm_float(0), pm_float(0), 1.0f);
    }
}

// The channels must be from 0 to 1.
INLINE void pm_pack(int texel, Pixel p, lane_uint words[4])
{
#define pm_level(value, top) pm_reinterpret(to_int(value * top + 0.5f), uint)
    if (texel == pm_rgba8) {
        words[0] = pm_level(p.r, 255.0f) | pm_level(p.g, 255.0f) << 8 | pm_level(p.b, 255.0f) << 16
                 | pm_level(p.a, 255.0f) << 24;
    } else if (texel == pm_rgba16) {
        words[0] = pm_level(p.r, 65535.0f) | pm_level(p.g, 65535.0f) << 16;
        words[1] = pm_level(p.b, 65535.0f) | pm_level(p.a, 65535.0f) << 16;
    } else {
        words[0] = pm_reinterpret(p.r, uint);
        words[1] = pm_reinterpret(p.g, uint);
        words[2] = pm_reinterpret(p.b, uint);
        words[3] = pm_reinterpret(p.a, uint);
    }
}

// For a pass that goes along its rows: asks for memory that it will soon need. A CPU does not look so far ahead by
// itself, and an address beyond the picture does no harm.
INLINE void pm_prefetch(pm_Buffer picture, int x, int y)
{
#if LANES == 16 && defined(__SSE__)
    const size_t place = (size_t)(picture.words + (y * picture.width + x) * pm_words_per_pixel(picture));
    __builtin_prefetch((const void *)(place + 2048));
#endif
}

INLINE Pixel pm_buffer_fetch(pm_Buffer picture, lane_int x, lane_int y)
{
    const int count = pm_words_per_pixel(picture);
    const lane_int index = bound(y, 0, picture.height - 1) * picture.width + bound(x, 0, picture.width - 1);
    lane_uint words[4];
    UNROLL for (int n = 0; n < 4; n++)
        if (n < count)
            words[n] = gather(picture.words + n, index * count);
    return pm_unpack(picture.texel, words);
}

#if LANES == 16

typedef uint16 __attribute__((aligned(4))) pm_loose_words;

// Out of line, so that a stencil's many taps stay small.
static __attribute__((noinline, cold, pure)) uint16
pm_edge_words(__global const uint *row, int x, int width, int count)
{
    return gather(row, bound(x + LANE_OFFSETS, 0, width - 1) * count);
}

INLINE void pm_buffer_words(pm_Buffer picture, int x, int y, lane_uint words[4])
{
    const int count = pm_words_per_pixel(picture);
    y = y < 0 ? 0 : y < picture.height ? y : picture.height - 1;
    __global const uint *row = picture.words + y * picture.width * count;
    if (x >= 0 && x + LANES <= picture.width) {
        __global const pm_loose_words *run = (__global const pm_loose_words *)(row + x * count);
        UNROLL for (int n = 0; n < 4; n++)
            if (n < count)
                words[n] = run[n];
        // Each round parts even words from odd ones, until every vector holds one word of each pixel.
        UNROLL for (int parts = 1; parts < count; parts *= 2) {
            lane_uint parted[4];
            UNROLL for (int n = 0; n < count / 2; n++) {
                parted[n] = (uint16)(words[2 * n].even, words[2 * n + 1].even);
                parted[n + count / 2] = (uint16)(words[2 * n].odd, words[2 * n + 1].odd);
            }
            UNROLL for (int n = 0; n < count; n++)
                words[n] = parted[n];
        }
    } else {
        UNROLL for (int n = 0; n < 4; n++)
            if (n < count)
                words[n] = pm_edge_words(row + n, x, picture.width, count);
    }
}

INLINE Pixel pm_buffer_load(pm_Buffer picture, int x, int y)
{
    lane_uint words[4];
    pm_buffer_words(picture, x, y, words);
    return pm_unpack(picture.texel, words);
}

INLINE void pm_buffer_store(pm_Buffer picture, int x, int y, Pixel p)
{
    const int count = pm_words_per_pixel(picture);
    lane_uint words[4];
    pm_pack(picture.texel, p, words);
    // The reverse of the rounds in pm_buffer_words.
    UNROLL for (int parts = 1; parts < count; parts *= 2) {
        lane_uint merged[4];
        UNROLL for (int n = 0; n < count / 2; n++) {
            const uint16 even = words[n], odd = words[n + count / 2];
            merged[2 * n].even = even.lo, merged[2 * n].odd = odd.lo;
            merged[2 * n + 1].even = even.hi, merged[2 * n + 1].odd = odd.hi;
        }
        UNROLL for (int n = 0; n < count; n++)
            words[n] = merged[n];
    }

    __global uint *run = picture.words + (y * picture.width + x) * count;
    pm_prefetch(picture, x, y);
    if (__builtin_expect(x + LANES <= picture.width, 1)) {
        UNROLL for (int n = 0; n < count; n++)
            ((__global pm_loose_words *)run)[n] = words[n];
    } else {
        uint rest[4 * LANES];
        UNROLL for (int n = 0; n < count; n++)
            ((pm_loose_words *)rest)[n] = words[n];
        for (int i = 0; i < (picture.width - x) * count; i++)
            run[i] = rest[i];
    }
}

#else

INLINE Pixel pm_buffer_load(pm_Buffer picture, int x, int y) { return pm_buffer_fetch(picture, x, y); }

INLINE void pm_buffer_store(pm_Buffer picture, int x, int y, Pixel p)
{
    const int count = pm_words_per_pixel(picture);
    uint words[4];
    pm_pack(picture.texel, p, words);
    UNROLL for (int n = 0; n < count; n++)
        picture.words[(y * picture.width + x) * count + n] = words[n];
}

#endif

#if PM_USES_IMAGES // Then LANES is 1.

__constant sampler_t pm_nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

INLINE Pixel pm_image_load(__read_only image2d_t picture, int x, int y)
{
    const float4 p = read_imagef(picture, pm_nearest, (int2)(x, y));
    return rgba(p.x, p.y, p.z, p.w);
}

// An image may round to the wrong side by a tenth of a level, so it gets whole levels.
INLINE void pm_image_store(__write_only image2d_t picture, int texel, int x, int y, Pixel p)
{
    const float4 value = (float4)(p.r, p.g, p.b, p.a);
    write_imagef(picture, (int2)(x, y), texel == pm_rgba8 ? rint(value * 255.0f) * (1.0f / 255) : value);
}

#endif

INLINE Pixel pm_grey(lane value) { return rgba(value, value, value, 1.0f); }

// The buffers of users' kernels may also hold levels from 0 to 255 as one or four ints, or as one or three bytes, for
// each pixel. Only a pass that converts such a buffer reads or writes it.

INLINE int pm_channels(pm_Buffer picture) { return picture.texel == pm_rgba_int ? 4 : picture.texel == pm_rgb8 ? 3 : 1; }

INLINE int pm_level_at(pm_Buffer picture, size_t pixel, int channel)
{
    const size_t index = pixel * pm_channels(picture) + channel;
    return picture.texel < pm_grey8 ? (int)picture.words[index] : ((__global const uchar *)picture.words)[index];
}

INLINE void pm_set_level(pm_Buffer picture, size_t pixel, int channel, int level)
{
    const size_t index = pixel * pm_channels(picture) + channel;
    if (picture.texel < pm_grey8)
        picture.words[index] = level;
    else
        ((__global uchar *)picture.words)[index] = level;
}

INLINE lane pm_load_channel(pm_Buffer picture, int x, int y, int channel)
{
    const size_t row = (size_t)y * picture.width;
    union { lane_int all; int each[LANES]; } levels;
    if (__builtin_expect(x + LANES <= picture.width, 1)) {
        UNROLL for (int i = 0; i < LANES; i++)
            levels.each[i] = pm_level_at(picture, row + x + i, channel);
    } else {
        for (int i = 0; i < LANES; i++)
            levels.each[i] = pm_level_at(picture, row + (x + i < picture.width ? x + i : picture.width - 1), channel);
    }
    return unit(to_lane(levels.all) * (1.0f / 255));
}

INLINE void pm_store_channel(pm_Buffer picture, int x, int y, int channel, lane value)
{
    const size_t first = (size_t)y * picture.width + x;
    const union { lane_int all; int each[LANES]; } levels = {to_int(unit(value) * 255.0f + 0.5f)};
    if (__builtin_expect(x + LANES <= picture.width, 1)) {
        UNROLL for (int i = 0; i < LANES; i++)
            pm_set_level(picture, first + i, channel, levels.each[i]);
    } else {
        for (int i = 0; i < picture.width - x; i++)
            pm_set_level(picture, first + i, channel, levels.each[i]);
    }
}

INLINE Pixel pm_levels_load(pm_Buffer picture, int x, int y)
{
    const lane first = pm_load_channel(picture, x, y, 0);
    if (pm_channels(picture) == 1)
        return pm_grey(first);
    return rgba(first, pm_load_channel(picture, x, y, 1), pm_load_channel(picture, x, y, 2),
                pm_channels(picture) == 4 ? pm_load_channel(picture, x, y, 3) : (lane)1.0f);
}

INLINE void pm_levels_store(pm_Buffer picture, int x, int y, Pixel p)
{
    const lane channels[4] = {p.r, p.g, p.b, p.a};
    UNROLL for (int channel = 0; channel < 4; channel++)
        if (channel < pm_channels(picture))
            pm_store_channel(picture, x, y, channel, channels[channel]);
}

// Black, which is transparent where a channel is not a number. The bits are tested, since compilers may assume that
// there are no NaNs.
INLINE Pixel pm_show_nans(Pixel p)
{
#define pm_is_nan(value) ((pm_reinterpret(value, int) & 0x7fffffff) > 0x7f800000)
    const lane_int any = pm_is_nan(p.r) | pm_is_nan(p.g) | pm_is_nan(p.b) | pm_is_nan(p.a);
    return rgba(0.0f, 0.0f, 0.0f, to_lane(~any & 1));
}

// load(picture, x, y) gives the pixels from column x on; fetch(picture, x, y) takes a place for each lane.
// Beyond an edge, both repeat it.
#if PM_PICTURES_ARE_IMAGES
#define Picture __read_only image2d_t
INLINE Pixel load(Picture picture, int x, int y) { return pm_image_load(picture, x, y); }
INLINE Pixel fetch(Picture picture, lane_int x, lane_int y) { return pm_image_load(picture, x, y); }
INLINE int2 size_of(Picture picture) { return get_image_dim(picture); }
#else
#define Picture pm_Buffer
INLINE Pixel load(Picture picture, int x, int y) { return pm_buffer_load(picture, x, y); }
INLINE Pixel fetch(Picture picture, lane_int x, lane_int y) { return pm_buffer_fetch(picture, x, y); }
INLINE int2 size_of(Picture picture) { return (int2)(picture.width, picture.height); }
#endif

// As `fetch` at x + offsets, where the offsets start at 0 and do not fall from one lane to the next.
// A CPU loads the stretch that they span and shuffles it, which is faster than a gather.
INLINE Pixel fetch_in_row(Picture picture, int x, lane_int offsets, int y)
{
#if LANES == 16
    lane_uint picked[4] = {0}, words[4];
#define pm_pick_from(from, choice) \
    pm_buffer_words(picture, x + from, y, words); \
    UNROLL for (int n = 0; n < 4; n++) \
        if (n < pm_words_per_pixel(picture)) \
            picked[n] = choice;
    pm_pick_from(0, pm_permute(words[n], offsets))
    for (int from = LANES; __builtin_expect(from <= offsets.sf, 0); from += LANES) {
        pm_pick_from(from, offsets >= from ? pm_permute(words[n], offsets) : picked[n])
    }
    return pm_unpack(picture.texel, picked);
#else
    return load(picture, x, y);
#endif
}

// Bilinear. Pixel centres lie at whole coordinates.
INLINE Pixel sample(Picture picture, lane x, lane y)
{
    const lane_int left = floor_int(x), top = floor_int(y);
    const lane across = x - to_lane(left);
    return blend(blend(fetch(picture, left, top), fetch(picture, left + 1, top), across),
                 blend(fetch(picture, left, top + 1), fetch(picture, left + 1, top + 1), across), y - to_lane(top));
}
