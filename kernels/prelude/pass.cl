// The kernel of every fused pass. The planner defines:
//   PM_ARGUMENTS  the arguments, `pm_size` among them
//   PM_SETUP      declarations that make pictures and planes of the arguments
//   PM_SHADE      statements that make the pixels `p` for `at`, and may store them in pictures
// A pass that ends in an output frame also has `pm_out` and `pm_out_layout`, with PM_BLOCK_COLUMNS and
// PM_BLOCK_ROWS: how many `Pixel`s share their chroma samples.
// A work item makes PM_STRETCH pixels of a row, or of a block's rows: one block on a GPU, and many on a CPU.

#ifndef PM_BLOCK_ROWS

__kernel void pm_pass(PM_ARGUMENTS)
{
    PM_SETUP
    Place at = {0, get_global_id(1), pm_size.x, pm_size.y};
    if (at.y >= at.height)
        return;
    const int first = get_global_id(0) * PM_STRETCH;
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
    if (at.x + LANES > at.width) {
        const int last = at.width - 1 - at.x;
        const lane_int inside = LANE_OFFSETS <= last;
        p = rgba(inside ? p.r : (lane)p.r[last], inside ? p.g : (lane)p.g[last],
                 inside ? p.b : (lane)p.b[last], inside ? p.a : (lane)p.a[last]);
    }
#endif
    return p;
}

__kernel void pm_pass(PM_ARGUMENTS)
{
    PM_SETUP
    const int block = get_global_id(1);
    const int top = pm_out_layout.by_field ? (block & ~1) * 2 + (block & 1) : block * PM_BLOCK_ROWS;
    const int down = pm_out_layout.by_field ? 2 : 1;
    const int across = LANES * PM_BLOCK_COLUMNS;
    if (top >= pm_out.height)
        return;

    const int first = get_global_id(0) * PM_STRETCH;
    for (int left = first; left < first + PM_STRETCH && left < pm_out.width; left += across) {
        // Backwards, so that the block's first pixel comes last and writes the chroma of all.
        Pixel mean = rgba(0.0f, 0.0f, 0.0f, 0.0f);
        UNROLL for (int n = PM_BLOCK_ROWS * PM_BLOCK_COLUMNS - 1; n >= 0; n--) {
            const int x = left + n % PM_BLOCK_COLUMNS, y = top + n / PM_BLOCK_COLUMNS * down;
            const Place at = {x < pm_size.x ? x : pm_size.x - 1, y < pm_size.y ? y : pm_size.y - 1,
                              pm_size.x, pm_size.y};
            Pixel p;
            PM_SHADE
            p = pm_repeat_edge(p, at);
            mean = accumulate(mean, p, 1.0f / (PM_BLOCK_ROWS * PM_BLOCK_COLUMNS));
#if LANES == 16
#define pm_pairs(v) (0.5f * (v + v.s1032547698badcfe))
            if (n == 0 && pm_out_layout.chroma_shift_x)
                mean = rgba(pm_pairs(mean.r), pm_pairs(mean.g), pm_pairs(mean.b), mean.a);
#endif
            if (x < pm_out.width && y < pm_out.height)
                pm_write_frame(&pm_out, &pm_out_layout, x, y, p, mean, n == 0);
        }
    }
}

#endif
