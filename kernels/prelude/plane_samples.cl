// Reads and writes the samples of one channel of a YUV frame, in that channel's own columns and rows.
// Luma and alpha have planes of their own, and Cb and Cr may be interleaved. Beyond an edge, reads repeat it.
//
// A CPU reads 16 samples from any row, even a shorter one. So such rows occur only in intermediates, which are padded.

INLINE int pm_sample_bytes(const pm_Layout *layout) { return layout->depth > 8 ? 2 : 1; }

// Bytes from one sample of `channel` to the next.
INLINE int pm_pitch(const pm_Layout *layout, int channel)
{
    return layout->channels[channel].step * pm_sample_bytes(layout);
}

INLINE int2 pm_plane_size(const pm_Planes *frame, const pm_Layout *layout, int channel)
{
    const int shift = pm_is_chroma(channel) * layout->chroma_shift_y;
    return (int2)(pm_row_length(frame, layout, channel), (frame->height + shift) >> shift);
}

#if LANES > 1

// A "word" here is 32 bits that start with one column of a plane: a sample, or an interleaved pair of them.

typedef uchar pm_lane_bytes __attribute__((ext_vector_type(LANES), aligned(1)));
typedef ushort pm_lane_shorts __attribute__((ext_vector_type(LANES), aligned(1)));
typedef lane_uint __attribute__((aligned(1))) pm_lane_words;

// Shuffles work on runs of 16 lanes.
#define PM_RUNS (LANES / 16)
typedef union {
    lane_uint all;
    uint16 runs[PM_RUNS];
    uint each[LANES];
} pm_Runs;
#define PM_RUN_OFFSETS ((int16)(PM_SIXTEEN(0, +)))
#define PM_LOOP _Pragma("unroll 1")

// For a vector of words of any length.
#define pm_bits_of_sample(layout, channel, words) \
    ((words >> layout->channels[channel].offset * 8 * pm_sample_bytes(layout) & (layout->depth > 8 ? 0xffffu : 0xffu)) \
     >> layout->shift)

INLINE lane_int pm_sample_in(const pm_Layout *layout, int channel, lane_uint words)
{
    return pm_reinterpret(pm_bits_of_sample(layout, channel, words), int);
}

INLINE uint16 pm_read_columns(__global const uchar *first, int bytes)
{
    typedef uchar16 __attribute__((aligned(1))) run_of_bytes;
    typedef ushort16 __attribute__((aligned(1))) run_of_shorts;
    typedef uint16 __attribute__((aligned(1))) run_of_words;
    return bytes == 1   ? pm_convert(*(__global const run_of_bytes *)first, uint16)
           : bytes == 2 ? pm_convert(*(__global const run_of_shorts *)first, uint16)
                        : *(__global const run_of_words *)first;
}

INLINE int16 pm_bound_run(int16 columns, int length)
{
    columns = columns > 0 ? columns : 0;
    return columns < length - 1 ? columns : length - 1;
}

// Asks for the memory some rows below `place`, which the pass will soon need. A CPU does not look so far ahead by
// itself, and an address beyond the frame does no harm.
INLINE void pm_prefetch_rows(const pm_Planes *frame, const pm_Layout *layout, int channel, __global const uchar *place,
                              int rows)
{
#ifdef __SSE__
    __builtin_prefetch((const void *)(size_t)(place + (long)frame->stride[layout->channels[channel].plane] * rows));
#endif
}

// Whether all lanes from column `x` on lie within the plane.
INLINE bool pm_is_inside(const pm_Planes *frame, const pm_Layout *layout, int channel, int x)
{
    const int length = pm_row_length(frame, layout, channel);
    return __builtin_expect((uint)x < (uint)(length >= LANES ? length - LANES + 1 : 0), 1);
}

INLINE lane_int pm_load_inside(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y)
{
    const int rows = pm_plane_size(frame, layout, channel).y;
    __global const uchar *first = pm_address(frame, layout, channel, x, pm_within(y, rows));
    pm_prefetch_rows(frame, layout, channel, first, 4);
    const int pitch = pm_pitch(layout, channel);
    return pm_sample_in(layout, channel, pitch == 1   ? pm_convert(*(__global const pm_lane_bytes *)first, lane_uint)
                                         : pitch == 2 ? pm_convert(*(__global const pm_lane_shorts *)first, lane_uint)
                                                      : *(__global const pm_lane_words *)first);
}

// Reads the nearest whole run, and moves its samples.
INLINE uint16 pm_run_at_edge(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y)
{
    const int2 size = pm_plane_size(frame, layout, channel);
    const int start = size.x > 16 ? pm_within(x, size.x - 15) : 0;
    __global const uchar *first = pm_address(frame, layout, channel, start, pm_within(y, size.y));
    return pm_permute(pm_read_columns(first, pm_pitch(layout, channel)),
                      pm_bound_run(x + PM_RUN_OFFSETS, size.x) - start);
}

INLINE lane_int pm_load_at_edge(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y)
{
    pm_Runs words;
    PM_LOOP for (int n = 0; n < PM_RUNS; n++)
        words.runs[n] = pm_run_at_edge(frame, layout, channel, x + 16 * n, y);
    return pm_sample_in(layout, channel, words.all);
}

// The samples from column `x` on.
INLINE lane_int pm_load_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y)
{
    return pm_is_inside(frame, layout, channel, x) ? pm_load_inside(frame, layout, channel, x, y)
                                                   : pm_load_at_edge(frame, layout, channel, x, y);
}

// The same in 16 bits, of which one instruction handles twice as many.
INLINE pm_lane_shorts pm_load_shorts(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y)
{
    if (pm_is_inside(frame, layout, channel, x))
        return pm_convert(pm_load_inside(frame, layout, channel, x, y), pm_lane_shorts);
    union { pm_lane_shorts all; ushort16 runs[PM_RUNS]; } samples;
    PM_LOOP for (int n = 0; n < PM_RUNS; n++) {
        const uint16 words = pm_run_at_edge(frame, layout, channel, x + 16 * n, y);
        samples.runs[n] = pm_convert(pm_bits_of_sample(layout, channel, words), ushort16);
    }
    return samples.all;
}

// The words at these offsets, which lie within 64 bytes from `first`.
INLINE uint16 pm_pick_words(__global const uchar *first, int16 bytes)
{
    return pm_permute(pm_read_columns(first, 4), bytes >> 2) >> as_uint16(bytes & 3) * 8;
}

// The words of any columns that do not fall from one lane to the next.
INLINE uint16 pm_pick_run(const pm_Planes *frame, const pm_Layout *layout, int channel, int16 columns, int y)
{
    const int2 size = pm_plane_size(frame, layout, channel);
    const int pitch = pm_pitch(layout, channel), window = 64 / pitch;
    columns = pm_bound_run(columns, size.x);
    uint16 picked = 0;
    if (size.x < window) {
        PM_LOOP for (int from = 0; from < size.x; from += 16)
            picked = columns >= from ? pm_permute(pm_run_at_edge(frame, layout, channel, from, y), columns) : picked;
        return picked;
    }
    PM_LOOP for (int from = columns.s0; from <= columns.sf; from += window) {
        const int start = from < size.x - window ? from : size.x - window;
        __global const uchar *first = pm_address(frame, layout, channel, start, pm_within(y, size.y));
        picked = columns >= from ? pm_pick_words(first, (columns - start) * pitch) : picked;
    }
    return picked;
}

// The samples at x + offsets, where the offsets start at 0 and do not fall from one lane to the next.
INLINE lane_int pm_pick_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, lane_int offsets,
                                int y)
{
    const int2 size = pm_plane_size(frame, layout, channel);
    const int pitch = pm_pitch(layout, channel), window = 64 / pitch;
    const pm_Runs wanted = {pm_reinterpret(offsets, uint)};
    // The quick way reads one window for each run. That may reach into the next row, so there must be one.
    bool quick = size.x >= window && (uint)y < (uint)size.y - 1 && offsets[LANES - 1] < size.x;
    UNROLL for (int n = 0; n < PM_RUNS; n++)
        quick &= wanted.runs[n].sf - wanted.runs[n].s0 < window;

    if (__builtin_expect((uint)x < (uint)(quick ? size.x - offsets[LANES - 1] : 0), 1)) {
        __global const uchar *first = pm_address(frame, layout, channel, x, y);
        pm_prefetch_rows(frame, layout, channel, first, 4);
        pm_Runs words;
        UNROLL for (int n = 0; n < PM_RUNS; n++) {
            const uint16 run = wanted.runs[n];
            words.runs[n] = pm_pick_words(first + run.s0 * pitch, as_int16(run - run.s0) * pitch);
        }
        return pm_sample_in(layout, channel, words.all);
    }
    pm_Runs words = wanted;
    PM_LOOP for (int n = 0; n < PM_RUNS; n++)
        words.runs[n] = pm_pick_run(frame, layout, channel, x + as_int16(words.runs[n]), y);
    return pm_sample_in(layout, channel, words.all);
}

INLINE lane_uint pm_gather_columns(__global const uchar *plane, lane_int offsets, int bytes)
{
    lane_uint words;
    UNROLL for (int i = 0; i < LANES; i++) {
        __global const uchar *first = plane + (uint)offsets[i];
        words[i] = bytes == 1 ? *first : bytes == 2 ? *(__global const ushort *)first : *(__global const uint *)first;
    }
    return words;
}

// The sample at a place within the plane, for each lane. `right` gets those of the next column, unless it is null.
INLINE lane_int pm_gather_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, lane_int x, lane_int y,
                                  lane_int *right)
{
    const int pitch = pm_pitch(layout, channel);
    __global const uchar *plane = pm_address(frame, layout, channel, 0, 0);
    const lane_int offsets = y * frame->stride[layout->channels[channel].plane] + x * pitch;
    const bool both_in_one = right && pitch <= 2;
    const lane_uint words = pm_gather_columns(plane, offsets, both_in_one ? 2 * pitch : pitch);
    if (right)
        *right = pm_sample_in(layout, channel,
                              both_in_one ? words >> 8 * pitch : pm_gather_columns(plane + pitch, offsets, pitch));
    return pm_sample_in(layout, channel, words);
}

INLINE void pm_store_inside(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y, lane_int words)
{
    const int pitch = pm_pitch(layout, channel);
    __global uchar *first = pm_address(frame, layout, channel, x, y);
    if (pitch == 1)
        *(__global pm_lane_bytes *)first = pm_convert(words, pm_lane_bytes);
    else if (pitch == 2)
        *(__global pm_lane_shorts *)first = pm_convert(words, pm_lane_shorts);
    else
        *(__global pm_lane_words *)first = pm_reinterpret(words, uint);
}

// Writes the columns from `x` on, as far as the row goes. For interleaved chroma, `words` holds both channels.
INLINE void pm_store_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y, lane_int words)
{
    const int pitch = pm_pitch(layout, channel), remaining = pm_row_length(frame, layout, channel) - x;
    __global uchar *first = pm_address(frame, layout, channel, x, y);
    pm_prefetch_rows(frame, layout, channel, first, 4);
    if (__builtin_expect(remaining >= LANES, 1))
        return pm_store_inside(frame, layout, channel, x, y, words);
    const pm_Runs last = {pm_reinterpret(words, uint)};
    PM_LOOP for (int i = 0; i < remaining; i++)
        UNROLL for (int n = 0; n < pitch; n++)
            first[i * pitch + n] = last.each[i] >> 8 * n;
}

#else

INLINE int pm_load_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y)
{
    const int2 size = pm_plane_size(frame, layout, channel);
    __global const uchar *first = pm_address(frame, layout, channel, pm_within(x, size.x), pm_within(y, size.y));
    const int offset = layout->channels[channel].offset;
    return (layout->depth > 8 ? ((__global const ushort *)first)[offset] : first[offset]) >> layout->shift;
}

INLINE int pm_pick_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int offset, int y)
{
    return pm_load_samples(frame, layout, channel, x + offset, y);
}

INLINE int pm_gather_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y, int *right)
{
    if (right)
        *right = pm_load_samples(frame, layout, channel, x + 1, y);
    return pm_load_samples(frame, layout, channel, x, y);
}

INLINE void pm_store_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y, int sample)
{
    if (x < pm_row_length(frame, layout, channel))
        pm_put(pm_address(frame, layout, channel, x, y), layout->depth > 8, layout->channels[channel].offset, sample);
}

#endif

// A frame's matrix takes its samples to the values of a Pixel, or back. It does not mix the channels.
INLINE lane pm_rescale(const pm_Planes *frame, int channel, lane value, float rounding)
{
    const float16 m = frame->matrix;
    return channel == 0   ? value * m.s0 + (m.s3 + rounding)
           : channel == 3 ? value * m.sc + rounding
                          : value * m.s5 + (m.s7 + rounding);
}

INLINE lane_int pm_samples_of(const pm_Planes *frame, const pm_Layout *layout, int channel, lane value)
{
    return pm_sample_of(layout, pm_rescale(frame, channel, value, 0.5f));
}

INLINE void pm_write_luma(const pm_Planes *frame, const pm_Layout *layout, int x, int y, lane value, lane alpha)
{
    pm_store_samples(frame, layout, 0, x, y, pm_samples_of(frame, layout, 0, value));
    if (layout->channels[3].step)
        pm_store_samples(frame, layout, 3, x, y, pm_samples_of(frame, layout, 3, alpha));
}

INLINE void pm_write_chroma(const pm_Planes *frame, const pm_Layout *layout, int x, int y, lane blue, lane red)
{
    const lane_int first = pm_samples_of(frame, layout, 1, blue), second = pm_samples_of(frame, layout, 2, red);
    if (LANES > 1 && layout->channels[1].step == 2) {
        const int count = 8 * pm_sample_bytes(layout);
        pm_store_samples(frame, layout, 1, x, y,
                         first << layout->channels[1].offset * count | second << layout->channels[2].offset * count);
    } else {
        pm_store_samples(frame, layout, 1, x, y, first);
        pm_store_samples(frame, layout, 2, x, y, second);
    }
}
