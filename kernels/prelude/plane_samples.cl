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

#if LANES == 16

// A "word" here is 32 bits that start with one column of a plane: a sample, or an interleaved pair of them.

typedef uchar16 __attribute__((aligned(1))) pm_loose_bytes;
typedef ushort16 __attribute__((aligned(1))) pm_loose_shorts;
typedef uint16 __attribute__((aligned(1))) pm_loose_ints;

INLINE int16 pm_sample_in(const pm_Layout *layout, int channel, uint16 words)
{
    const int count = 8 * pm_sample_bytes(layout);
    return as_int16((words >> layout->channels[channel].offset * count & (1u << count) - 1) >> layout->shift);
}

INLINE uint16 pm_read_words(__global const uchar *first, int bytes)
{
    return bytes == 1   ? pm_convert(*(__global const pm_loose_bytes *)first, uint16)
           : bytes == 2 ? pm_convert(*(__global const pm_loose_shorts *)first, uint16)
                        : *(__global const pm_loose_ints *)first;
}

INLINE uint16 pm_gather_columns(__global const uchar *plane, int16 offsets, int bytes)
{
    uint16 words;
    UNROLL for (int i = 0; i < LANES; i++) {
        __global const uchar *first = plane + (uint)offsets[i];
        words[i] = bytes == 1 ? *first : bytes == 2 ? *(__global const ushort *)first : *(__global const uint *)first;
    }
    return words;
}

// The samples from column `x` on.
INLINE int16 pm_load_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y)
{
    const int2 size = pm_plane_size(frame, layout, channel);
    const int pitch = pm_pitch(layout, channel), starts = size.x >= LANES ? size.x - LANES + 1 : 0;
    __global const uchar *row = pm_address(frame, layout, channel, 0, pm_within(y, size.y));
    if (__builtin_expect((uint)x < (uint)starts, 1))
        return pm_sample_in(layout, channel, pm_read_words(row + x * pitch, pitch));
    // At the ends of a row, the nearest whole run is read and moved.
    const int start = x > 0 && starts ? starts - 1 : 0;
    return pm_sample_in(layout, channel, pm_permute(pm_read_words(row + start * pitch, pitch),
                                                    bound(x + LANE_OFFSETS, 0, size.x - 1) - start));
}

// The samples at x + offsets, where the offsets start at 0 and do not fall from one lane to the next.
INLINE int16 pm_pick_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int16 offsets, int y)
{
#ifdef __AVX512VBMI__
    // One instruction picks any bytes from a run of 64.
    typedef char pm_run __attribute__((vector_size(64), aligned(1)));
    const int2 size = pm_plane_size(frame, layout, channel);
    const int pitch = pm_pitch(layout, channel), columns = sizeof(pm_run) / pitch;
    if (__builtin_expect(offsets.sf < columns && x >= 0 && x + columns <= size.x, 1)) {
        const pm_run run = *(__global const pm_run *)pm_address(frame, layout, channel, x, pm_within(y, size.y));
        const uint16 bytes = as_uint16(offsets) * (pitch * 0x01010101u) + 0x03020100u;
        return pm_sample_in(layout, channel, as_uint16(__builtin_ia32_permvarqi512(run, __builtin_astype(bytes, pm_run))));
    }
#endif
    int16 picked = 0;
    for (int from = 0; from <= offsets.sf; from += LANES) {
        const uint16 samples = as_uint16(pm_load_samples(frame, layout, channel, x + from, y));
        picked = offsets >= from ? as_int16(pm_permute(samples, offsets)) : picked;
    }
    return picked;
}

// The sample at a place within the plane, for each lane. `right` gets those of the next column, unless it is null.
INLINE int16 pm_gather_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int16 x, int16 y,
                               int16 *right)
{
    const int pitch = pm_pitch(layout, channel);
    __global const uchar *plane = pm_address(frame, layout, channel, 0, 0);
    const int16 offsets = y * frame->stride[layout->channels[channel].plane] + x * pitch;
    const bool both_in_one = right && pitch <= 2;
    const uint16 words = pm_gather_columns(plane, offsets, both_in_one ? 2 * pitch : pitch);
    if (right)
        *right = pm_sample_in(layout, channel,
                              both_in_one ? words >> 8 * pitch : pm_gather_columns(plane + pitch, offsets, pitch));
    return pm_sample_in(layout, channel, words);
}

// Out of line, so that the loop over a row stays small.
static __attribute__((noinline, cold)) void pm_write_last_words(__global uchar *first, int bytes, int count, int16 words)
{
    for (int i = 0; i < count; i++)
        for (int n = 0; n < bytes; n++)
            first[i * bytes + n] = words[i] >> 8 * n;
}

// Writes the columns from `x` on, as far as the row goes. For interleaved chroma, `words` holds both channels.
INLINE void pm_store_samples(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y, int16 words)
{
    const int pitch = pm_pitch(layout, channel), remaining = pm_row_length(frame, layout, channel) - x;
    __global uchar *first = pm_address(frame, layout, channel, x, y);
    if (__builtin_expect(remaining < LANES, 0))
        pm_write_last_words(first, pitch, remaining, words);
    else if (pitch == 1)
        *(__global pm_loose_bytes *)first = pm_convert(words, uchar16);
    else if (pitch == 2)
        *(__global pm_loose_shorts *)first = pm_convert(words, ushort16);
    else
        *(__global pm_loose_ints *)first = as_uint16(words);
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

INLINE void pm_store_chroma(const pm_Planes *frame, const pm_Layout *layout, int x, int y, lane_int blue, lane_int red)
{
    if (LANES > 1 && layout->channels[1].step == 2) {
        const int count = 8 * pm_sample_bytes(layout);
        pm_store_samples(frame, layout, 1, x, y,
                         blue << layout->channels[1].offset * count | red << layout->channels[2].offset * count);
    } else {
        pm_store_samples(frame, layout, 1, x, y, blue);
        pm_store_samples(frame, layout, 2, x, y, red);
    }
}
