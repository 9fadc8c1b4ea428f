// The kernel that writes the frame `pm_in` to `pm_out` with its rows and columns exchanged. `pm_out` has a plane for
// each channel. A work item makes PM_STRETCH columns of PM_BAND rows, in every plane that reaches so far.

// The square of LANES by LANES samples from (x, y) on.
INLINE void pm_transpose_square(const pm_Planes *in, const pm_Layout *in_layout, const pm_Planes *out,
                                const pm_Layout *out_layout, int channel, int x, int y)
{
#if LANES == 1
    pm_store_samples(out, out_layout, channel, x, y, pm_load_samples(in, in_layout, channel, y, x));
#else
    const bool inside = pm_is_inside(in, in_layout, channel, y) && pm_is_inside(out, out_layout, channel, x);
    lane_int rows[LANES];
    if (inside) {
        UNROLL for (int i = 0; i < LANES; i++) {
            __global const uchar *first = pm_address(in, in_layout, channel, y, x + i);
            pm_prefetch_rows(in, in_layout, channel, first, 2 * LANES);
            rows[i] = pm_sample_in(in_layout, channel, pm_read_columns(first, pm_pitch(in_layout, channel)));
        }
    } else {
        UNROLL for (int i = 0; i < LANES; i++)
            rows[i] = pm_load_at_edge(in, in_layout, channel, y, x + i);
    }
    // Parting the even samples from the odd ones, four times over, transposes the square.
    UNROLL for (int round = 0; round < 4; round++) {
        int16 parted[LANES];
        UNROLL for (int i = 0; i < LANES / 2; i++) {
            parted[i] = (int16)(rows[2 * i].even, rows[2 * i + 1].even);
            parted[i + LANES / 2] = (int16)(rows[2 * i].odd, rows[2 * i + 1].odd);
        }
        UNROLL for (int i = 0; i < LANES; i++)
            rows[i] = parted[i];
    }
    if (inside) {
        UNROLL for (int i = 0; i < LANES; i++) {
            pm_prefetch_rows(out, out_layout, channel, pm_address(out, out_layout, channel, x, y + i) + 64, 0);
            pm_store_inside(out, out_layout, channel, x, y + i, rows[i]);
        }
    } else {
        UNROLL for (int i = 0; i < LANES; i++)
            if (y + i < pm_plane_size(out, out_layout, channel).y)
                pm_store_samples(out, out_layout, channel, x, y + i, rows[i]);
    }
#endif
}

PM_WORK_ITEM
{
    PM_SETUP
    const int left = pm_id.x * PM_STRETCH, top = pm_id.y * PM_BAND;
    UNROLL for (int channel = 0; channel < 3 + PM_HAS_ALPHA; channel++) {
        const int2 size = pm_plane_size(&pm_out, &pm_out_layout, channel);
        for (int x = left; x < left + PM_STRETCH && x < size.x; x += LANES)
            for (int y = top; y < top + PM_BAND && y < size.y; y += LANES)
                pm_transpose_square(&pm_in, &pm_in_layout, &pm_out, &pm_out_layout, channel, x, y);
    }
}
