// Converts between RGBA lanes and frames as the host holds them: YUV, RGB or grey, in up to four planes.

// As `PixelFormat` in core/pixel_format.hpp. Always a literal, so each pass keeps the code for one layout.
typedef struct {
    int plane, step, offset;
} pm_Channel;

typedef struct {
    int depth, shift, chroma_shift_x, chroma_shift_y;
    int by_field; // Each chroma row belongs to two rows of one field.
    pm_Channel channels[4];
} pm_Layout;

typedef struct {
    __global uchar *data[4];
    int stride[4];
    int width, height;
    float16 matrix; // Three rows of three factors and an offset, then the factor for alpha.
} pm_Planes;

#define PM_PLANE_ARGUMENTS(name) \
    __global uchar *name##0, __global uchar *name##1, __global uchar *name##2, __global uchar *name##3, \
    uint4 name##_offsets, int4 name##_strides, int2 name##_size, float16 name##_matrix

#define PM_PLANES(name) { \
    {name##0 + name##_offsets.x, name##1 + name##_offsets.y, name##2 + name##_offsets.z, name##3 + name##_offsets.w}, \
    {name##_strides.x, name##_strides.y, name##_strides.z, name##_strides.w}, \
    name##_size.x, name##_size.y, name##_matrix}

INLINE int pm_is_chroma(int channel) { return channel == 1 || channel == 2; }
INLINE int pm_shift_x(const pm_Layout *layout, int channel) { return pm_is_chroma(channel) * layout->chroma_shift_x; }

// Where the samples of pixel (x, y) start in the plane of `channel`, before the channel's own offset.
INLINE __global uchar *pm_address(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y)
{
    if (pm_is_chroma(channel) && layout->chroma_shift_y)
        y = layout->by_field ? (y >> 2 << 1) + (y & 1) : y >> 1;
    const pm_Channel c = layout->channels[channel];
    return frame->data[c.plane] + (size_t)y * frame->stride[c.plane]
         + (x >> pm_shift_x(layout, channel)) * c.step * (layout->depth > 8 ? 2 : 1);
}

INLINE int pm_get(__global const uchar *samples, const pm_Layout *layout, int index)
{
    return layout->depth > 8 ? ((__global const ushort *)samples)[index] : samples[index];
}

INLINE void pm_put(__global uchar *samples, const pm_Layout *layout, int index, int value)
{
    if (layout->depth > 8)
        ((__global ushort *)samples)[index] = value;
    else
        samples[index] = value;
}

#if LANES == 16
// Wide enough for the samples of 16 pixels in any plane. Filling one with a single load and picking
// elements at constant places compiles to a shuffle.
typedef uchar pm_bytes __attribute__((ext_vector_type(64)));
typedef ushort pm_shorts __attribute__((ext_vector_type(64)));
#endif

INLINE lane pm_read_channel(const pm_Planes *frame, const pm_Layout *layout, int channel, int x, int y)
{
    const pm_Channel c = layout->channels[channel];
    if (!c.step)
        return 0.0f;
    __global const uchar *samples = pm_address(frame, layout, channel, x, y);
#if LANES == 16
    const int shift = pm_shift_x(layout, channel);
#define pm_pick(wide, narrow) { \
        wide run; \
        narrow picked; \
        __builtin_memcpy(&run, samples, (LANES >> shift) * c.step * sizeof(run[0])); \
        UNROLL for (int i = 0; i < LANES; i++) \
            picked[i] = run[(i >> shift) * c.step + c.offset]; \
        values = pm_convert(picked, int16); \
    }
    int16 values;
    if (x + LANES > frame->width) {
        int rest[LANES] __attribute__((aligned(64))) = {0};
        for (int i = 0; i < frame->width - x; i++)
            rest[i] = pm_get(samples, layout, (i >> shift) * c.step + c.offset);
        values = *(int16 *)rest;
    } else if (layout->depth > 8)
        pm_pick(pm_shorts, ushort16)
    else
        pm_pick(pm_bytes, uchar16)
#else
    const int values = pm_get(samples, layout, c.offset);
#endif
    return to_lane(values >> layout->shift);
}

INLINE lane pm_row(float4 row, Pixel p) { return row.w + row.x * p.r + row.y * p.g + row.z * p.b; }

INLINE Pixel pm_read_frame(const pm_Planes *frame, const pm_Layout *layout, int x, int y)
{
    const Pixel raw = rgba(pm_read_channel(frame, layout, 0, x, y), pm_read_channel(frame, layout, 1, x, y),
                           pm_read_channel(frame, layout, 2, x, y), pm_read_channel(frame, layout, 3, x, y));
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

INLINE lane_int pm_sample_of(const pm_Planes *frame, const pm_Layout *layout, int channel, Pixel p)
{
    const float16 m = frame->matrix;
    const float4 row = channel == 0 ? m.s0123 : channel == 1 ? m.s4567 : m.s89ab;
    const lane value = channel == 3 ? p.a * m.sc : pm_row(row, p);
    return to_int(lesser(greater(value + 0.5f, 0.0f), (float)((1 << layout->depth) - 1))) << layout->shift;
}

// Writes pixels from (x, y) on. Chroma comes from `mean`, and is written only `with_chroma`.
// Subsampled across, its values are in the even lanes.
INLINE void pm_write_frame(const pm_Planes *frame, const pm_Layout *layout, int x, int y, Pixel p, Pixel mean,
                           bool with_chroma)
{
    lane_int values[4];
    UNROLL for (int channel = 0; channel < 4; channel++)
        values[channel] = pm_sample_of(frame, layout, channel, pm_is_chroma(channel) ? mean : p);

#if LANES == 16
#define pm_place(wide, narrow) { \
        wide run = (wide)(-1); \
        UNROLL for (int other = channel; other < 4; other++) { \
            const pm_Channel o = layout->channels[other]; \
            const int apart = pm_shift_x(layout, other); \
            const narrow narrowed = pm_convert(values[other], narrow); \
            UNROLL for (int i = 0; i < LANES; i++) \
                if (o.step && o.plane == c.plane && i < LANES >> apart) \
                    run[i * o.step + o.offset] = narrowed[i << apart]; \
        } \
        __builtin_memcpy(samples, &run, (LANES >> shift) * c.step * sizeof(run[0])); \
    }
#endif
    UNROLL for (int channel = 0; channel < 4; channel++) {
        const pm_Channel c = layout->channels[channel];
        if (!c.step || (pm_is_chroma(channel) && !with_chroma))
            continue;
        __global uchar *samples = pm_address(frame, layout, channel, x, y);
#if LANES == 16
        const int shift = pm_shift_x(layout, channel);
        // The first channel of a plane writes all of the plane's channels at once.
        const bool leads = channel == 0 || (c.plane != layout->channels[0].plane
                                            && c.plane != layout->channels[channel - 1].plane);
        if (x + LANES > frame->width) {
            int rest[LANES] __attribute__((aligned(64)));
            *(int16 *)rest = values[channel];
            for (int i = 0; i < frame->width - x; i += 1 << shift)
                pm_put(samples, layout, (i >> shift) * c.step + c.offset, rest[i]);
        } else if (leads && layout->depth > 8)
            pm_place(pm_shorts, ushort16)
        else if (leads)
            pm_place(pm_bytes, uchar16)
#else
        pm_put(samples, layout, c.offset, values[channel]);
#endif
    }
}
