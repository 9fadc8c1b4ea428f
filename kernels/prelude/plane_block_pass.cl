// The kernel of a fused pass on planes in which a filter takes them together. It works on one block at a time: a lane
// of chroma samples, and the lanes of luma that share them. The planner defines what plane_pass.cl needs, and
// PM_BY_FIELD: whether a block's rows are those of one field. Steps may also be in PM_EACH_PIXEL.

#define PM_BLOCK_SIZE (PM_BLOCK_COLUMNS * PM_BLOCK_ROWS)

typedef struct {
    Place first; // Of its first pixel.
    Place chroma;
    lane y[PM_BLOCK_SIZE], alpha[PM_BLOCK_SIZE], blue, red;
} pm_Block;

// Of the block's lane of luma `n`, which may be beyond the picture.
INLINE int2 pm_corner(const pm_Block *block, int n)
{
    return (int2)(block->first.x + n % PM_BLOCK_COLUMNS * LANES,
                  block->first.y + (n / PM_BLOCK_COLUMNS << PM_BY_FIELD));
}

// Filters are never called for a place beyond the picture, but for the block's first column or row again.
INLINE Place pm_place_of(const pm_Block *block, int n)
{
    const int2 corner = pm_corner(block, n);
    const Place first = block->first;
    const Place at = {corner.x < first.width ? corner.x : first.x, corner.y < first.height ? corner.y : first.y,
                      first.width, first.height};
    return at;
}

// The chroma of the pixels in one of the block's lanes of luma.
INLINE lane pm_repeat_chroma(lane chroma, int n)
{
#if LANES == 16 && PM_BLOCK_COLUMNS == 2
    return n % 2 ? chroma.s8899aabbccddeeff : chroma.s0011223344556677;
#else
    return chroma;
#endif
}

// The reverse: each chroma sample is the mean of its pixels. `sums` has that of the rows, for each column of lanes.
INLINE lane pm_mean_chroma(const lane sums[PM_BLOCK_COLUMNS], Place first)
{
#if PM_BLOCK_COLUMNS == 1
    return sums[0] * (1.0f / PM_BLOCK_SIZE);
#elif LANES == 16
    const lane even = (float16)(sums[0].even, sums[1].even), odd = (float16)(sums[0].odd, sums[1].odd);
    return (even + (2 * LANE_OFFSETS + 1 < first.width - first.x ? odd : even)) * (1.0f / PM_BLOCK_SIZE);
#else
    return (sums[0] + sums[1]) * (1.0f / PM_BLOCK_SIZE);
#endif
}

#define PM_EACH_PLANE(steps) \
    UNROLL for (int pm_n = 0; pm_n < PM_BLOCK_SIZE; pm_n++) { \
        const int pm_view = pm_luma_plane; \
        const Place at = pm_place_of(&pm_block, pm_n); \
        Pixel p = rgba(pm_block.y[pm_n], 0.0f, 0.0f, pm_block.alpha[pm_n]); \
        steps \
        pm_block.y[pm_n] = p.r, pm_block.alpha[pm_n] = PM_HAS_ALPHA ? p.a : (lane)1.0f; \
    } \
    { \
        const int pm_view = pm_chroma_plane; \
        const Place at = pm_block.chroma; \
        Pixel p = rgba(0.0f, pm_block.blue, pm_block.red, 1.0f); \
        steps \
        pm_block.blue = p.g, pm_block.red = p.b; \
    }

// A pixel that the steps leave alone gets exactly the samples that it had.
#define PM_EACH_PIXEL(steps) { \
        lane pm_blue[PM_BLOCK_COLUMNS], pm_red[PM_BLOCK_COLUMNS]; \
        UNROLL for (int pm_n = 0; pm_n < PM_BLOCK_SIZE; pm_n++) { \
            const int pm_view = pm_whole_pixels, pm_column = pm_n % PM_BLOCK_COLUMNS; \
            const Place at = pm_place_of(&pm_block, pm_n); \
            Pixel p = rgba(pm_block.y[pm_n], pm_repeat_chroma(pm_block.blue, pm_n), \
                           pm_repeat_chroma(pm_block.red, pm_n), pm_block.alpha[pm_n]); \
            steps \
            pm_block.y[pm_n] = p.r, pm_block.alpha[pm_n] = PM_HAS_ALPHA ? p.a : (lane)1.0f; \
            pm_blue[pm_column] = pm_n == pm_column ? p.g : pm_blue[pm_column] + p.g; \
            pm_red[pm_column] = pm_n == pm_column ? p.b : pm_red[pm_column] + p.b; \
        } \
        pm_block.blue = pm_mean_chroma(pm_blue, pm_block.first); \
        pm_block.red = pm_mean_chroma(pm_red, pm_block.first); \
    }

INLINE void pm_store_block(const pm_Planes *frame, const pm_Layout *layout, const pm_Block *block)
{
    UNROLL for (int n = 0; n < PM_BLOCK_SIZE; n++) {
        const int2 corner = pm_corner(block, n);
        if (corner.y < block->first.height)
            pm_write_luma(frame, layout, corner.x, corner.y, block->y[n], block->alpha[n]);
    }
    pm_write_chroma(frame, layout, block->chroma.x, block->chroma.y, block->blue, block->red);
}

#define PM_STORE(frame) pm_store_block(&frame, &frame##_layout, &pm_block);

PM_WORK_ITEM
{
    PM_SETUP
    const int2 pm_subsampling = (int2)(PM_BLOCK_COLUMNS, PM_BLOCK_ROWS);
    const int2 pm_chroma_size = (pm_size + pm_subsampling - 1) / pm_subsampling;
    const int pm_top = PM_BY_FIELD ? (pm_id.y & ~1) * 2 + (pm_id.y & 1) : pm_id.y * PM_BLOCK_ROWS;
    if (pm_id.y >= pm_chroma_size.y)
        return;
    const int pm_first = pm_id.x * PM_STRETCH;
    const int pm_end = pm_first + PM_STRETCH < pm_size.x ? pm_first + PM_STRETCH : pm_size.x;
    for (int pm_left = pm_first; pm_left < pm_end; pm_left += LANES * PM_BLOCK_COLUMNS) {
        pm_Block pm_block = {{pm_left, pm_top, pm_size.x, pm_size.y},
                             {(uint)pm_left / PM_BLOCK_COLUMNS, pm_id.y, pm_chroma_size.x, pm_chroma_size.y}};
        PM_SHADE
    }
}
