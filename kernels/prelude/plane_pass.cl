// The kernel of a fused pass whose filters all take the planes separately. A work item makes PM_STRETCH pixels of
// one row of chroma, and of its rows of luma: those of one chroma sample on a GPU, and whole rows on a CPU.
// Beyond what work_item.cl needs, the planner defines:
//   PM_BLOCK_COLUMNS, PM_BLOCK_ROWS  how many pixels share a chroma sample
//   PM_SHADE                         the steps, each in PM_EACH_PLANE or PM_STORE

// `steps` change the pixels `p` for `at`, as in pass.cl. The compiler drops their work on channels that are not kept.
#define PM_EACH_PLANE(steps) steps

#define PM_STORE(frame) \
    if (pm_view == pm_luma_plane) \
        pm_write_luma(&frame, &frame##_layout, at.x, at.y, p.r, PM_HAS_ALPHA ? p.a : (lane)1.0f); \
    else \
        pm_write_chroma(&frame, &frame##_layout, at.x, at.y, p.g, p.b);

// One row of the planes of `view`, which have `size`, for `stretch` columns.
#define PM_SHADE_ROW(view, size, stretch, row) { \
        const int pm_view = view, pm_first = pm_id.x * (stretch); \
        const int pm_end = pm_first + (stretch) < size.x ? pm_first + (stretch) : size.x; \
        for (int pm_x = pm_first; pm_x < pm_end; pm_x += LANES) { \
            const Place at = {pm_x, row, size.x, size.y}; \
            Pixel p; \
            PM_SHADE \
        } \
    }

PM_WORK_ITEM
{
    PM_SETUP
    const int2 pm_subsampling = (int2)(PM_BLOCK_COLUMNS, PM_BLOCK_ROWS);
    const int2 pm_chroma_size = (pm_size + pm_subsampling - 1) / pm_subsampling;
    if (pm_id.y >= pm_chroma_size.y)
        return;
    const int pm_top = pm_id.y * PM_BLOCK_ROWS;
    _Pragma("unroll 1") for (int pm_y = pm_top; pm_y < pm_top + PM_BLOCK_ROWS && pm_y < pm_size.y; pm_y++)
        PM_SHADE_ROW(pm_luma_plane, pm_size, PM_STRETCH, pm_y)
    PM_SHADE_ROW(pm_chroma_plane, pm_chroma_size, PM_STRETCH / PM_BLOCK_COLUMNS, pm_id.y)
}
