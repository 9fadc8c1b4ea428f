// How kernels address frames as the host holds them: YUV, RGB or grey, in up to four planes.

// As `PixelFormat` in core/pixel_format.hpp. Always a literal, so each pass keeps the code for one layout.
typedef struct {
    int plane, step, offset;
} pm_Channel;

#define PM_FLOAT_DEPTH 32 // As `float_depth` in core/array_pixels.hpp.

typedef struct {
    int depth, shift, chroma_shift_x, chroma_shift_y;
    int by_field; // Each chroma row belongs to two rows of one field.
    // Otherwise a chroma sample is repeated over its block when read, and is the block's mean when written.
    int interpolated;
    float site_x, site_y; // Where a chroma sample lies in its block: 0 is on the first pixel, 1 on the second.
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
#define PM_PLANE_NAMES(name) name##0, name##1, name##2, name##3, name##_offsets, name##_strides, name##_size, name##_matrix

#define PM_PLANES(name) { \
    {name##0 + name##_offsets.x, name##1 + name##_offsets.y, name##2 + name##_offsets.z, name##3 + name##_offsets.w}, \
    {name##_strides.x, name##_strides.y, name##_strides.z, name##_strides.w}, \
    name##_size.x, name##_size.y, name##_matrix}

INLINE int pm_within(int place, int length) { return place < 0 ? 0 : place < length ? place : length - 1; }
INLINE int pm_is_chroma(int channel) { return channel == 1 || channel == 2; }
INLINE int pm_shift_x(const pm_Layout *layout, int channel) { return pm_is_chroma(channel) * layout->chroma_shift_x; }

// How many samples of `channel` a row has.
INLINE int pm_row_length(const pm_Planes *frame, const pm_Layout *layout, int channel)
{
    const int shift = pm_shift_x(layout, channel);
    return (frame->width + shift) >> shift;
}

// The row of `channel`'s plane that holds the samples of the picture's row `y`.
INLINE int pm_plane_row(const pm_Layout *layout, int channel, int y)
{
    if (!pm_is_chroma(channel) || !layout->chroma_shift_y)
        return y;
    return layout->by_field ? (y >> 2 << 1) + (y & 1) : y >> 1;
}

// The site of a chroma row between its two rows of pixels. Each field has its own.
INLINE float pm_site_y(const pm_Layout *layout, int chroma_row)
{
    return layout->by_field && layout->interpolated ? 0.25f + 0.5f * (chroma_row & 1) : layout->site_y;
}

// Where a sample of `channel` lies in its plane, before the channel's own offset.
INLINE __global uchar *pm_address(const pm_Planes *frame, const pm_Layout *layout, int channel, int column, int row)
{
    const pm_Channel c = layout->channels[channel];
    return frame->data[c.plane] + (size_t)row * frame->stride[c.plane]
         + column * c.step * (layout->depth == PM_FLOAT_DEPTH ? 4 : layout->depth > 8 ? 2 : 1);
}

INLINE void pm_put(__global uchar *samples, bool deep, int index, int value)
{
    if (deep)
        ((__global ushort *)samples)[index] = value;
    else
        samples[index] = value;
}

INLINE lane_int pm_sample_of(const pm_Layout *layout, lane level)
{
    return to_int(lesser(greater(level, 0.0f), (float)((1 << layout->depth) - 1))) << layout->shift;
}
