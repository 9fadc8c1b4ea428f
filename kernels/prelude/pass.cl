// The kernel of a fused pass on RGBA. Beyond what work_item.cl needs, the planner defines PM_SHADE: statements that
// make the pixels `p` for `at`, and may store them in pictures.
// A pass that ends in an output frame also has `pm_out` and `pm_out_layout`, with PM_BLOCK_COLUMNS and
// PM_BLOCK_ROWS: how many `Pixel`s share their chroma samples. Those samples depend on the rows from
// PM_FIRST_ROW to PM_LAST_ROW, counted from the block's top, and with PM_READS_NEIGHBOURS on the blocks to its
// left and right.
// A work item makes PM_STRETCH pixels of a row, or of a block's rows: one block on a GPU, and many on a CPU.

#ifndef PM_BLOCK_ROWS

PM_WORK_ITEM
{
    PM_SETUP
    Place at = {0, pm_id.y, pm_size.x, pm_size.y};
    if (at.y >= at.height)
        return;
    const int first = pm_id.x * PM_STRETCH;
    for (at.x = first; at.x < first + PM_STRETCH && at.x < at.width; at.x += LANES) {
        Pixel p;
        PM_SHADE
    }
}

#else

// Lanes beyond the picture repeat its last column, for the chroma and the padding of odd widths.
INLINE Pixel pm_repeat_edge(Pixel p, Place at)
{
#if LANES == 16
    if (__builtin_expect(at.x + LANES > at.width, 0)) {
        const int last = at.width - 1 - at.x;
        const lane_int inside = LANE_OFFSETS <= last;
        p = rgba(inside ? p.r : (lane)p.r[last], inside ? p.g : (lane)p.g[last],
                 inside ? p.b : (lane)p.b[last], inside ? p.a : (lane)p.a[last]);
    }
#endif
    return p;
}

// Cb and Cr together: a value of each on a GPU, and eight of Cb and then eight of Cr on a CPU.
#if LANES == 16
typedef float16 pm_Chroma;
#else
typedef float2 pm_Chroma;
#endif

// A copy of a long vectorised kernel for each row would double the time that the pass takes to build.
#ifdef PM_HAS_LONG_KERNEL
#define PM_ROW_LOOP PM_ROLLED
#else
#define PM_ROW_LOOP UNROLL
#endif

// The pixels of a block, as samples.
typedef struct {
    lane_int luma[PM_BLOCK_ROWS * PM_BLOCK_COLUMNS], alpha[PM_BLOCK_ROWS * PM_BLOCK_COLUMNS];
    lane blue[PM_BLOCK_COLUMNS], red[PM_BLOCK_COLUMNS]; // Of each column, at the height of the chroma's site.
} pm_Block;

// The chroma of the block's even or odd columns.
INLINE pm_Chroma pm_columns(const pm_Block *block, int odd)
{
#if LANES == 16
    const lane blue = block->blue[0], red = block->red[0];
    return odd ? (float16)(blue.odd, red.odd) : (float16)(blue.even, red.even);
#else
    return (float2)(block->blue[odd % PM_BLOCK_COLUMNS], block->red[odd % PM_BLOCK_COLUMNS]);
#endif
}

// Chroma that is sited on a pixel goes through the low-pass filter (-1 2 6 2 -1) / 8 of JPEG 2000's 5/3 wavelet,
// which undoes linear interpolation exactly. That is the pixel's own value, plus a quarter of the detail on each
// side: how far the pixel between two sites is from their mean.
INLINE pm_Chroma pm_detail(pm_Chroma even, pm_Chroma odd, pm_Chroma next_even)
{
    return odd - 0.5f * (even + next_even);
}

// How much row `row` of a block counts for its chroma.
INLINE float pm_row_weight(int row, float site)
{
    if (PM_BLOCK_ROWS == 1)
        return 1.0f;
    if (PM_LAST_ROW - PM_FIRST_ROW == 1)
        return row ? site : 1.0f - site;
    return row == PM_FIRST_ROW || row == PM_LAST_ROW ? -0.125f : row == PM_FIRST_ROW + 2 ? 0.75f : 0.25f;
}

// `chroma` counts only where it is subsampled across.
INLINE void pm_write_block(const pm_Planes *frame, const pm_Layout *layout, int left, int top, const pm_Block *block,
                           pm_Chroma chroma)
{
    lane_int values[4] = {0, pm_stored_level(layout, block->blue[0]), pm_stored_level(layout, block->red[0]), 0};
    if (layout->chroma_shift_x) {
#if LANES == 16
        values[1] = pm_sample_of(layout, chroma), values[2] = values[1].s89abcdef01234567;
#else
        values[1] = pm_sample_of(layout, chroma.x), values[2] = pm_sample_of(layout, chroma.y);
#endif
    }
    UNROLL for (int n = 0; n < PM_BLOCK_ROWS * PM_BLOCK_COLUMNS; n++) {
        const int x = left + n % PM_BLOCK_COLUMNS, y = top + (n / PM_BLOCK_COLUMNS << layout->by_field);
        values[0] = block->luma[n], values[3] = block->alpha[n];
        if (y >= frame->height)
            continue;
        if (__builtin_expect(x + LANES <= frame->width, 1))
            pm_write_frame(frame, layout, x, y, values, n == 0, true);
        else if (LANES > 1)
            pm_write_frame(frame, layout, x, y, values, n == 0, false);
    }
}

// Shades the pixels from column `left` on into `block`. A macro, since PM_SHADE names the kernel's arguments.
#define PM_SHADE_BLOCK(block, left) \
    UNROLL for (int pm_column = 0; pm_column < PM_BLOCK_COLUMNS; pm_column++) { \
        Pixel pm_sum = plain(-0.0f); /* Compilers leave out the addition of -0, but not of 0. */ \
        PM_ROW_LOOP for (int pm_line = PM_FIRST_ROW; pm_line <= PM_LAST_ROW; pm_line++) { \
            const Place at = {LANES == 1 ? pm_within(left + pm_column, pm_size.x) : left, \
                              pm_within(top + pm_line * (1 + pm_out_layout.by_field), pm_size.y), \
                              pm_size.x, pm_size.y}; \
            Pixel p; \
            PM_SHADE \
            p = pm_repeat_edge(p, at); \
            pm_sum = accumulate(pm_sum, p, pm_row_weight(pm_line, pm_site_y(&pm_out_layout, chroma_row))); \
            /* Constant indices keep the block in registers, and let the compiler drop an alpha that is not written. */ \
            const lane_int pm_luma = pm_stored_level(&pm_out_layout, pm_level_of(&pm_out, 0, p)); \
            const lane_int pm_alpha = pm_stored_level(&pm_out_layout, pm_level_of(&pm_out, 3, p)); \
            UNROLL for (int pm_kept = 0; pm_kept < PM_BLOCK_ROWS; pm_kept++) { \
                const int pm_n = pm_kept * PM_BLOCK_COLUMNS + pm_column; \
                block.luma[pm_n] = pm_kept == pm_line ? pm_luma : block.luma[pm_n]; \
                block.alpha[pm_n] = pm_kept == pm_line ? pm_alpha : block.alpha[pm_n]; \
            } \
        } \
        block.blue[pm_column] = pm_level_of(&pm_out, 1, pm_sum); \
        block.red[pm_column] = pm_level_of(&pm_out, 2, pm_sum); \
    }

PM_WORK_ITEM
{
    PM_SETUP
    const int chroma_row = pm_id.y;
    const int top = pm_out_layout.by_field ? (chroma_row & ~1) * 2 + (chroma_row & 1) : chroma_row * PM_BLOCK_ROWS;
    pm_Block block = {0};

#if PM_READS_NEIGHBOURS && LANES == 1
    // Work items share their chroma. The first and last of a group's row shade a block for their neighbour's
    // sake alone, and another group writes it.
    __local pm_Chroma even[PM_LARGEST_GROUP], odd[PM_LARGEST_GROUP];
    const int item = get_local_id(0), items = get_local_size(0), n = get_local_id(1) * items + item;
    const int left = ((int)get_group_id(0) * (items - 2) + item - 1) * PM_BLOCK_COLUMNS;
    PM_SHADE_BLOCK(block, left)
    even[n] = pm_columns(&block, 0), odd[n] = pm_columns(&block, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item > 0 && item < items - 1) {
        const pm_Chroma details = pm_detail(even[n - 1], odd[n - 1], even[n]) + pm_detail(even[n], odd[n], even[n + 1]);
        pm_write_block(&pm_out, &pm_out_layout, left, top, &block, even[n] + 0.25f * details);
    }
#else
    if (top >= pm_out.height)
        return;
    const int first = pm_id.x * PM_STRETCH;
    const int end = first + PM_STRETCH < pm_out.width ? first + PM_STRETCH : pm_out.width;

#if PM_READS_NEIGHBOURS
    // Each block is held until the next has been shaded. Beyond the picture, its edges repeat.
    pm_Block held = {0};
    pm_Chroma earlier_detail = 0.0f;
    for (int left = first > 0 ? first - LANES : 0; left < end + LANES; left += LANES) {
        if (__builtin_expect(left < pm_out.width, 1)) {
            PM_SHADE_BLOCK(block, left)
        } else {
            block = held;
            block.blue[0] = held.blue[0].sf, block.red[0] = held.red[0].sf;
        }
        const pm_Chroma even = pm_columns(&held, 0);
        const pm_Chroma next_even = __builtin_shufflevector(even, pm_columns(&block, 0),
                                                            1, 2, 3, 4, 5, 6, 7, 16, 9, 10, 11, 12, 13, 14, 15, 24);
        const pm_Chroma detail = pm_detail(even, pm_columns(&held, 1), next_even);
        if (left > first) {
            const pm_Chroma before = __builtin_shufflevector(detail, earlier_detail,
                                                             23, 0, 1, 2, 3, 4, 5, 6, 31, 8, 9, 10, 11, 12, 13, 14);
            pm_write_block(&pm_out, &pm_out_layout, left - LANES, top, &held, even + 0.25f * (before + detail));
        }
        if (left > 0)
            earlier_detail = detail;
        held = block;
    }
#else
    for (int left = first; left < end; left += LANES * PM_BLOCK_COLUMNS) {
        PM_SHADE_BLOCK(block, left)
        pm_write_block(&pm_out, &pm_out_layout, left, top, &block,
                       0.5f * (pm_columns(&block, 0) + pm_columns(&block, 1)));
    }
#endif
#endif
}

#endif
