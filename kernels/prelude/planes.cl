// Converts between RGBA lanes and the frames of frames.cl.

#if LANES == 16
// Wide enough for the samples of 16 pixels in any plane. Filling one with a single load and picking
// elements at constant places compiles to a shuffle.
typedef uchar pm_bytes __attribute__((ext_vector_type(64)));
typedef ushort pm_shorts __attribute__((ext_vector_type(64)));

// The `count` samples at the end of a row. Out of line, so that the loop over a row stays small.
static __attribute__((noinline, cold, pure)) int16
pm_read_last_samples(__global const uchar *samples, bool deep, int step, int offset, int count, int shift)
{
    int rest[LANES] __attribute__((aligned(64))) = {0};
    for (int i = 0; i < count << shift; i++) {
        const int index = (i >> shift) * step + offset;
        rest[i] = deep ? ((__global const ushort *)samples)[index] : samples[index];
    }
    return *(int16 *)rest;
}

static __attribute__((noinline, cold)) void
pm_write_last_samples(__global uchar *samples, bool deep, int step, int offset, int count, int16 values)
{
    for (int i = 0; i < count; i++)
        pm_put(samples, deep, i * step + offset, values[i]);
}
#endif

// Reads or writes `count` floats, or one for each lane if that is fewer. They are written as their bits.
INLINE lane pm_read_floats(__global const float *samples, int step, int count)
{
#if LANES == 16
    lane values;
    UNROLL for (int i = 0; i < LANES; i++)
        values[i] = samples[(i < count ? i : 0) * step];
    return values;
#else
    return *samples;
#endif
}

INLINE void pm_write_floats(__global int *samples, int step, int count, lane_int values)
{
#if LANES == 16
    if (step == 1 && count >= LANES) {
        __builtin_memcpy(samples, &values, sizeof values);
        return;
    }
    UNROLL for (int i = 0; i < LANES; i++)
        if (i < count)
            samples[i * step] = values[i];
#else
    *samples = values;
#endif
}

// Samples of one row of a plane, from `column` on. Each fills 1 << `shift` lanes. Lanes beyond the row are 0.
// Here and below, `inner` promises that the row does not end nearby, so that no test of that is needed.
INLINE lane pm_read_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int column, int row,
                            int shift, bool inner)
{
    const pm_Channel c = layout->channels[channel];
    __global const uchar *samples = pm_address(frame, layout, channel, column, row);
    if (layout->depth == PM_FLOAT_DEPTH)
        return pm_read_floats((__global const float *)samples + c.offset, c.step, inner ? LANES : frame->width - column);
#if LANES == 16
#define pm_pick(wide, narrow) { \
        wide run; \
        narrow picked; \
        __builtin_memcpy(&run, samples, (LANES >> shift) * c.step * sizeof(run[0])); \
        UNROLL for (int i = 0; i < LANES; i++) \
            picked[i] = run[(i >> shift) * c.step + c.offset]; \
        values = pm_convert(picked, int16); \
    }
    const int remaining = pm_row_length(frame, layout, channel) - column;
    int16 values;
    if (!inner && remaining < LANES >> shift)
        values = pm_read_last_samples(samples, layout->depth > 8, c.step, c.offset, remaining, shift);
    else if (layout->depth > 8)
        pm_pick(pm_shorts, ushort16)
    else
        pm_pick(pm_bytes, uchar16)
#else
    const int values = layout->depth > 8 ? ((__global const ushort *)samples)[c.offset] : samples[c.offset];
#endif
    return to_lane(values >> layout->shift);
}

// Chroma at a pixel of the block of `own`, on a line through that sample. `pixel` is 0 or 1.
// For a sample that is sited on a pixel, this is linear interpolation. At any site, the filters of pass.cl give
// `own` back, so chroma is not blurred on its way through a chain.
INLINE lane pm_interpolate(lane before, lane own, lane after, lane pixel, float site)
{
    const lane distance = 0.5f * (pixel - site);
    if (site == 0.0f)
        return own + (after - own) * distance;
    if (site == 0.5f)
        return own + (after - before) * (0.5f * distance);
    return own + ((after - own) * (1.0f - site) + (own - before) * site) * distance;
}

// Chroma samples from `column` on, interpolated to the height of the picture's row `y`.
INLINE lane pm_read_chroma_row(const pm_Planes *frame, const pm_Layout *layout, int channel, int column, int y,
                               bool inner)
{
    const int row = pm_plane_row(layout, channel, y);
    const lane own = pm_read_samples(frame, layout, channel, column, row, 0, inner);
    if (!layout->chroma_shift_y)
        return own;
    const int step = 1 + layout->by_field, rows = (frame->height + 1) >> 1;
    const int above = row >= step ? row - step : row, below = row + step < rows ? row + step : row;
    return pm_interpolate(pm_read_samples(frame, layout, channel, column, above, 0, inner), own,
                          pm_read_samples(frame, layout, channel, column, below, 0, inner),
                          (float)(y >> layout->by_field & 1), pm_site_y(layout, row));
}

INLINE lane pm_read_chroma(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y, bool inner)
{
    if (!layout->chroma_shift_x)
        return pm_read_chroma_row(frame, layout, channel, x, y, inner);
    const int column = x >> 1, last = pm_row_length(frame, layout, channel) - 1;
#if LANES == 16
    // Lane 0 gets the sample before `column`. At the ends of a row, the nearest whole run is read and moved.
    const int wanted = column - 1, latest = last + 1 - LANES;
    const int within = wanted < latest ? wanted : latest, start = inner ? wanted : within > 0 ? within : 0;
    lane run = pm_read_chroma_row(frame, layout, channel, start, y, inner);
    if (!inner)
        run = as_float16(pm_permute(as_uint16(run), bound(wanted + LANE_OFFSETS, 0, last) - start));
    const lane before = run.s0011223344556677, own = run.s1122334455667788, after = run.s2233445566778899;
#else
    const lane before = pm_read_chroma_row(frame, layout, channel, column > 0 ? column - 1 : 0, y, inner);
    const lane own = pm_read_chroma_row(frame, layout, channel, column, y, inner);
    const lane after = pm_read_chroma_row(frame, layout, channel, column < last ? column + 1 : last, y, inner);
#endif
    return pm_interpolate(before, own, after, to_lane((LANES == 1 ? x : LANE_OFFSETS) & 1), layout->site_x);
}

INLINE lane pm_read_channel(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y, bool inner)
{
    if (!layout->channels[channel].step)
        return 0.0f;
    if (pm_is_chroma(channel) && layout->interpolated)
        return pm_read_chroma(frame, layout, channel, x, y, inner);
    const int shift = pm_shift_x(layout, channel);
    return pm_read_samples(frame, layout, channel, x >> shift, pm_plane_row(layout, channel, y), shift, inner);
}

INLINE Pixel pm_read_channels(const pm_Planes *frame, const pm_Layout *layout, int x, int y, bool inner)
{
    return rgba(pm_read_channel(frame, layout, 0, x, y, inner), pm_read_channel(frame, layout, 1, x, y, inner),
                pm_read_channel(frame, layout, 2, x, y, inner), pm_read_channel(frame, layout, 3, x, y, inner));
}

INLINE lane pm_row(float4 row, Pixel p) { return row.w + row.x * p.r + row.y * p.g + row.z * p.b; }

INLINE Pixel pm_read_frame(const pm_Planes *frame, const pm_Layout *layout, int x, int y)
{
    // Interpolation reads a run of 16 chroma samples, from the one before the pixels' own.
    const bool wide = layout->interpolated && layout->chroma_shift_x;
    const bool inner = LANES == 16 && (wide ? x > 0 && x + 2 * LANES <= frame->width : x + LANES <= frame->width);
    Pixel raw;
    if (__builtin_expect(inner, 1))
        raw = pm_read_channels(frame, layout, x, y, true);
    else
        raw = pm_read_channels(frame, layout, x, y, false);
    const float16 m = frame->matrix;
    return rgba(pm_row(m.s0123, raw), pm_row(m.s4567, raw), pm_row(m.s89ab, raw),
                layout->channels[3].step ? raw.a * m.sc : (lane)1.0f);
}

// For `//! channels ycbcr`: BT.709 at video levels, in which most video is stored without loss.
INLINE Pixel pm_to_ycbcr(Pixel p)
{
    const lane y = luma(p);
    return rgba(y * (219.0f / 255) + 16.0f / 255, (p.b - y) * (224.0f / 255 / 1.8556f) + 128.0f / 255,
                (p.r - y) * (224.0f / 255 / 1.5748f) + 128.0f / 255, p.a);
}

INLINE Pixel pm_from_ycbcr(Pixel p)
{
    const lane y = (p.r - 16.0f / 255) * (255.0f / 219);
    const lane blue = (p.g - 128.0f / 255) * (1.8556f * 255 / 224), red = (p.b - 128.0f / 255) * (1.5748f * 255 / 224);
    return rgba(y + red, y - (0.2126f * red + 0.0722f * blue) * (1.0f / 0.7152f), y + blue, p.a);
}

// The value of `channel` for `p`, in the frame's levels, plus the half that makes `pm_sample_of` round.
INLINE lane pm_level_of(const pm_Planes *frame, int channel, Pixel p)
{
    const float16 m = frame->matrix;
    const float4 row = channel == 0 ? m.s0123 : channel == 1 ? m.s4567 : m.s89ab;
    return channel == 3 ? p.a * m.sc + 0.5f : pm_row((float4)(row.xyz, row.w + 0.5f), p);
}

// As `pm_sample_of`, or the bits of a float, which needs no half for rounding.
INLINE lane_int pm_stored_level(const pm_Layout *layout, lane level)
{
    if (layout->depth != PM_FLOAT_DEPTH)
        return pm_sample_of(layout, level);
#if LANES == 16
    return as_int16(unit(level - 0.5f));
#else
    return as_int(unit(level - 0.5f));
#endif
}

// Writes the samples of the pixels from (x, y) on; chroma only `with_chroma`.
// Chroma that is subsampled across is in the first half of its lanes. `inner` promises that all lanes are in the row.
INLINE void pm_write_frame(const pm_Planes *frame, const pm_Layout *layout, int x, int y, const lane_int values[4],
                           bool with_chroma, bool inner)
{
#if LANES == 16
#define pm_place(wide, narrow) { \
        wide run = (wide)(-1); \
        UNROLL for (int other = channel; other < 4; other++) { \
            const pm_Channel o = layout->channels[other]; \
            const int apart = pm_shift_x(layout, other); \
            const narrow narrowed = pm_convert(values[other], narrow); \
            UNROLL for (int i = 0; i < LANES; i++) \
                if (o.step && o.plane == c.plane && i < LANES >> apart) \
                    run[i * o.step + o.offset] = narrowed[i]; \
        } \
        __builtin_memcpy(samples, &run, (LANES >> shift) * c.step * sizeof(run[0])); \
    }
#endif
    UNROLL for (int channel = 0; channel < 4; channel++) {
        const pm_Channel c = layout->channels[channel];
        if (!c.step || (pm_is_chroma(channel) && !with_chroma))
            continue;
        const int shift = pm_shift_x(layout, channel);
        __global uchar *samples = pm_address(frame, layout, channel, x >> shift, pm_plane_row(layout, channel, y));
        if (layout->depth == PM_FLOAT_DEPTH) {
            pm_write_floats((__global int *)samples + c.offset, c.step, inner ? LANES : frame->width - x, values[channel]);
            continue;
        }
#if LANES == 16
        // The first channel of a plane writes all of the plane's channels at once.
        const bool leads = channel == 0 || (c.plane != layout->channels[0].plane
                                            && c.plane != layout->channels[channel - 1].plane);
        if (!inner) {
            pm_write_last_samples(samples, layout->depth > 8, c.step, c.offset,
                                  pm_row_length(frame, layout, channel) - (x >> shift), values[channel]);
        } else if (shift && c.step == 1 && layout->depth == 8) { // Compilers make a poor job of pm_place for this.
            const uchar8 narrowed = pm_convert(values[channel].lo, uchar8);
            __builtin_memcpy(samples, &narrowed, sizeof narrowed);
        } else if (leads && layout->depth > 8)
            pm_place(pm_shorts, ushort16)
        else if (leads)
            pm_place(pm_bytes, uchar16)
#else
        pm_put(samples, layout->depth > 8, c.offset, values[channel]);
#endif
    }
}
