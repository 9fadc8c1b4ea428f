//! Removes noise with non-local means: each pixel becomes a mean of those nearby whose surroundings look alike.
//! param strength float 3 [0, 50] The noise to remove: its standard deviation, in levels of 255.
//! param patch 3|5|7 5 The side of the squares that are compared.
//! param search 3|5|7|9|11|13|15 7 The side of the square that is searched. The time grows with its area.
//! example denoise strength=8 search=11
//! channels ycbcr
//! keeps grey
//! range width, height / 8
//! group 32, 4

// This is a plain kernel, since neighbouring pixels share most of their patches. A work-group copies a tile into
// local memory, plane by plane. A work item then takes ROWS rows of one column, and sums each
// row of a patch once for all of them. On a CPU, one in 16 items takes 16 columns at once.

#define TILE 32
#define ROWS 8
#define HALO (15 / 2 + 7 / 2)
#define SIDE (TILE + 2 * HALO)
#define PLANE (SIDE * SIDE)
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")

#if defined(__x86_64__) || defined(__aarch64__)
#define ON_CPU 1
#define EACH_ROW _Pragma("nounroll") // Unrolled, it takes ten times as long to build.
#else
#define EACH_ROW UNROLL
#endif

#if ON_CPU && PM_IMAGES_ARE_BUFFERS
#define LANES 16
typedef float16 lane;
#else
#define LANES 1
typedef float lane;
#endif
typedef lane __attribute__((aligned(4))) loose_lane;

INLINE lane lanes_at(__local const float *first) { return *(__local const loose_lane *)first; }
INLINE lane squared(lane value) { return value * value; }

// The squared differences of `count` pixels from `a` and `b` on, summed.
INLINE lane row_distance(__local const float *a, __local const float *b, int count)
{
#if LANES == 16
    const lane low = squared(lanes_at(a) - lanes_at(b)), high = squared(lanes_at(a + 16) - lanes_at(b + 16));
#define from(n) __builtin_shufflevector(low, high, n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8, \
                                        n + 9, n + 10, n + 11, n + 12, n + 13, n + 14, n + 15)
    const lane three = low + from(1) + from(2), five = three + (from(3) + from(4));
    return count == 3 ? three : count == 5 ? five : five + (from(5) + from(6));
#else
    lane sum = 0.0f;
    UNROLL for (int i = 0; i < count; i++)
        sum += squared(a[i] - b[i]);
    return sum;
#endif
}

INLINE lane unit(lane value)
{
    value = value > 0.0f ? value : (lane)0.0f;
    return value < 1.0f ? value : (lane)1.0f;
}

typedef struct {
    lane luma, luma_weight, blue, red, chroma_weight;
} Sum;

// `distance` is the mean squared difference of the two pixels' patches, over the variance of the noise.
INLINE void add_candidate(Sum *sum, __local const float *own, __local const float *other, lane distance,
                          float per_variance)
{
    // The weight is 1 while noise alone explains the distance, and then falls like exp(-distance / 1.3).
    const lane luma_weight = squared(squared(unit(1.25f - distance * (1.0f / 5.2f))));
    sum->luma += luma_weight * lanes_at(other);
    sum->luma_weight += luma_weight;

    // Chroma has less detail, so it can be smoothed more. Its own difference is part of its weight, or different
    // colours of equal luma would be mixed.
    const lane blue = lanes_at(other + PLANE), red = lanes_at(other + 2 * PLANE);
    const lane tint = squared(blue - lanes_at(own + PLANE)) + squared(red - lanes_at(own + 2 * PLANE));
    const lane chroma_weight = unit(1.3f - distance * (1.0f / 27) - tint * (per_variance / 40));
    sum->blue += chroma_weight * blue;
    sum->red += chroma_weight * red;
    sum->chroma_weight += chroma_weight;
}

INLINE void add_candidates(Sum sums[ROWS], __local const float *own, int reach, int patch, float per_variance)
{
    for (int dy = -reach; dy <= reach; dy++) {
        for (int dx = -reach; dx <= reach; dx++) {
            __local const float *other = own + dy * SIDE + dx;
            lane rows[ROWS + 6], total = 0.0f;
            EACH_ROW for (int i = 0; i < ROWS + patch - 1; i++) {
                const int start = (i - patch / 2) * SIDE - patch / 2, row = i - (patch - 1);
                total += rows[i] = row_distance(own + start, other + start, patch);
                if (row >= 0) {
                    add_candidate(sums + row, own + row * SIDE, other + row * SIDE,
                                  total * (per_variance / (patch * patch)), per_variance);
                    total -= rows[row];
                }
            }
        }
    }
}

__constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// `patch` and `search` arrive as the positions of their choices.
__kernel void denoise(__read_only image2d_t source, __write_only image2d_t result, float strength, int patch,
                      int search)
{
    __local float tile[3 * PLANE];
    const int column = get_local_id(0), top = get_local_id(1) * ROWS;
    const int2 origin = (int2)(get_group_id(0), get_group_id(1)) * TILE;
    const int reach = search + 1, margin = reach + patch + 1;

    for (int y = (int)get_local_id(1) - margin; y < TILE + margin; y += TILE / ROWS) {
        for (int x = column - margin; x < TILE + margin; x += TILE) {
            const float4 p = read_imagef(source, edge, origin + (int2)(x, y));
            const int at = (y + HALO) * SIDE + x + HALO;
            tile[at] = p.x, tile[PLANE + at] = p.y, tile[2 * PLANE + at] = p.z;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (column % LANES != 0)
        return;

    Sum sums[ROWS] = {{0}};
    __local const float *own = tile + (top + HALO) * SIDE + column + HALO;
    const float noise = (strength + 0.05f) / 255, per_variance = 1.0f / (noise * noise);
    if (patch == 0)
        add_candidates(sums, own, reach, 3, per_variance);
    else if (patch == 1)
        add_candidates(sums, own, reach, 5, per_variance);
    else
        add_candidates(sums, own, reach, 7, per_variance);

    EACH_ROW for (int row = 0; row < ROWS; row++) {
        const Sum sum = sums[row];
        const lane means[3] = {sum.luma / sum.luma_weight, sum.blue / sum.chroma_weight, sum.red / sum.chroma_weight};
        const float *channels = (const float *)means;
        for (int i = 0; i < LANES; i++) {
            const int2 at = origin + (int2)(column + i, top + row);
            if (at.x < get_image_width(result) && at.y < get_image_height(result))
                write_imagef(result, at, (float4)(channels[i], channels[LANES + i], channels[2 * LANES + i],
                                                  read_imagef(source, edge, at).w));
        }
    }
}
