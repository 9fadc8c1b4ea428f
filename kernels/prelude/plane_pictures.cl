// What filters see when they run on planes. It replaces the functions of lanes.cl and pictures.cl that depend on
// what a pixel holds: here Y from 0 to 1 in `r`, and Cb and Cr from -0.5 to 0.5 in `g` and `b`. The planner defines:
//   PM_TO_RGB, PM_FROM_RGB  the matrices between that and RGB, and PM_LUMA the weights of `luma`
//   PM_HAS_ALPHA            whether frames have an alpha plane
//   PM_READS_RGBA           whether a filter reads a picture file, which stays RGBA
//   PM_CHROMA_OFFSET_X, _Y  the fraction of a sample that is added to the place of chroma in a `moved` picture

#define ON_PLANES

// Compilers would not leave out a product with 0, and so not the loads of the channels that do not count.
INLINE lane pm_weigh(float4 weights, Pixel p)
{
    lane sum = -0.0f;
    if (weights.x != 0.0f)
        sum += weights.x * p.r;
    if (weights.y != 0.0f)
        sum += weights.y * p.g;
    if (weights.z != 0.0f)
        sum += weights.z * p.b;
    return sum;
}

INLINE Pixel pm_transform(float16 m, Pixel p)
{
    return rgba(pm_weigh(m.s0123, p), pm_weigh(m.s4567, p), pm_weigh(m.s89ab, p), p.a);
}

INLINE Pixel pm_clamped(Pixel p) { return pm_transform(PM_FROM_RGB, clamped(pm_transform(PM_TO_RGB, p))); }
INLINE Pixel pm_from_luma(lane value, lane alpha) { return rgba(value, 0.0f, 0.0f, alpha); }
INLINE Pixel pm_from_rgb(Pixel p) { return pm_transform(PM_FROM_RGB, p); }
INLINE Pixel pm_to_rgb(Pixel p) { return pm_transform(PM_TO_RGB, p); }
INLINE lane pm_luma(Pixel p) { return pm_weigh(PM_LUMA, p); }

// What a filter is called for, and so what its pictures show it.
enum {
    pm_luma_plane,   // Luma and alpha.
    pm_chroma_plane, // Cb and Cr, in their own columns and rows.
    pm_whole_pixels, // All channels, with each chroma sample repeated over its block.
    pm_picture_file,
};

// `view` and `moved` are literals wherever a pass makes one of these.
typedef struct {
    int view, moved;
    const pm_Planes *frame;
    const pm_Layout *layout;
#if PM_READS_RGBA
    pm_Buffer file;
#endif
} pm_Picture;

INLINE pm_Picture pm_picture_of_planes(int view, int moved, const pm_Planes *frame, const pm_Layout *layout)
{
    const pm_Picture picture = {view, moved, frame, layout};
    return picture;
}

#if PM_READS_RGBA
INLINE pm_Picture pm_picture_of_file(pm_Buffer file)
{
    const pm_Picture picture = {pm_picture_file, 0, 0, 0, file};
    return picture;
}
#define PM_FOR_A_FILE(picture, result) if (picture.view == pm_picture_file) return result;
#else
#define PM_FOR_A_FILE(picture, result)
#endif

// The pixels for which `samples` gives each channel of the view.
#define pm_pixels_from(picture, samples) rgba( \
        picture.view != pm_chroma_plane ? pm_rescale(picture.frame, 0, samples(0), 0.0f) : (lane)0.0f, \
        picture.view != pm_luma_plane ? pm_rescale(picture.frame, 1, samples(1), 0.0f) : (lane)0.0f, \
        picture.view != pm_luma_plane ? pm_rescale(picture.frame, 2, samples(2), 0.0f) : (lane)0.0f, \
        PM_HAS_ALPHA && picture.view != pm_chroma_plane ? pm_rescale(picture.frame, 3, samples(3), 0.0f) : (lane)1.0f)

INLINE bool pm_is_repeated(pm_Picture picture, int channel)
{
    return picture.view == pm_whole_pixels && pm_is_chroma(channel);
}

// Catmull and Rom's cubic.
INLINE float pm_cubic(float distance)
{
    const float x = distance < 0.0f ? -distance : distance;
    return x < 1.0f ? (1.5f * x - 2.5f) * x * x + 1.0f : x < 2.0f ? ((2.5f - 0.5f * x) * x - 4.0f) * x + 2.0f : 0.0f;
}

// Interpolates along each direction by itself, and adds the two corrections. That spares the diagonal taps.
INLINE lane pm_load_moved(pm_Picture picture, int channel, int x, int y, lane own)
{
    const float across = PM_CHROMA_OFFSET_X, down = PM_CHROMA_OFFSET_Y;
    lane sum = own * (pm_cubic(across) + pm_cubic(down) - 1.0f);
    UNROLL for (int i = -2; i <= 2; i++) {
        if (i && pm_cubic(i - across) != 0.0f)
            sum += pm_cubic(i - across) * to_lane(pm_load_samples(picture.frame, picture.layout, channel, x + i, y));
        if (i && pm_cubic(i - down) != 0.0f)
            sum += pm_cubic(i - down) * to_lane(pm_load_samples(picture.frame, picture.layout, channel, x, y + i));
    }
    return sum;
}

INLINE lane pm_load_view(pm_Picture picture, int channel, int x, int y)
{
    const bool repeated = pm_is_repeated(picture, channel);
    const int shift = repeated ? picture.layout->chroma_shift_x : 0;
    const int row = repeated ? pm_plane_row(picture.layout, channel, pm_within(y, picture.frame->height)) : y;
    lane samples = to_lane(pm_load_samples(picture.frame, picture.layout, channel, x >> shift, row));
#if LANES == 16
    if (shift)
        samples = as_float16(pm_permute(as_uint16(samples), ((x & 1) + LANE_OFFSETS) >> 1));
#endif
    if ((PM_CHROMA_OFFSET_X != 0.0f || PM_CHROMA_OFFSET_Y != 0.0f) && pm_is_chroma(channel) && picture.moved)
        return pm_load_moved(picture, channel, x, y, samples);
    return samples;
}

INLINE int2 pm_size_of(pm_Picture picture)
{
    PM_FOR_A_FILE(picture, size_of(picture.file))
    return pm_plane_size(picture.frame, picture.layout, picture.view == pm_chroma_plane);
}

INLINE lane pm_fetch_view(pm_Picture picture, int channel, lane_int x, lane_int y)
{
    const pm_Layout *layout = picture.layout;
    const int2 size = pm_size_of(picture);
    x = bound(x, 0, size.x - 1), y = bound(y, 0, size.y - 1);
    if (pm_is_repeated(picture, channel)) {
        x >>= layout->chroma_shift_x;
        y = layout->by_field ? (y >> 2 << 1) + (y & 1) : y >> layout->chroma_shift_y;
    }
    return to_lane(pm_gather_samples(picture.frame, layout, channel, x, y, 0));
}

INLINE lane pm_sample_row(pm_Picture picture, int channel, lane_int left, lane_int y, lane across)
{
    lane_int right;
    const lane first = to_lane(pm_gather_samples(picture.frame, picture.layout, channel, left, y, &right));
    return first + (to_lane(right) - first) * across;
}

INLINE lane pm_sample_view(pm_Picture picture, int channel, lane x, lane y)
{
    if (pm_is_repeated(picture, channel)) { // As if each chroma sample lay in the middle of its block.
        x = picture.layout->chroma_shift_x ? 0.5f * x - 0.25f : x;
        y = picture.layout->chroma_shift_y ? 0.5f * y - 0.25f : y;
    }
    const int2 last = pm_plane_size(picture.frame, picture.layout, channel) - 1;
    x = lesser(greater(x, 0.0f), (float)last.x), y = lesser(greater(y, 0.0f), (float)last.y);
    const lane_int left = to_int(lesser(x, last.x > 0 ? last.x - 1.0f : 0.0f)), top = to_int(y);
    const lane across = x - to_lane(left);
    const lane upper = pm_sample_row(picture, channel, left, top, across);
    const lane lower = pm_sample_row(picture, channel, left, bound(top + 1, 0, last.y), across);
    return upper + (lower - upper) * (y - to_lane(top));
}

INLINE Pixel pm_load(pm_Picture picture, int x, int y)
{
    PM_FOR_A_FILE(picture, load(picture.file, x, y))
#define pm_loaded(channel) pm_load_view(picture, channel, x, y)
    return pm_pixels_from(picture, pm_loaded);
}

INLINE Pixel pm_fetch(pm_Picture picture, lane_int x, lane_int y)
{
    PM_FOR_A_FILE(picture, fetch(picture.file, x, y))
#define pm_fetched(channel) pm_fetch_view(picture, channel, x, y)
    return pm_pixels_from(picture, pm_fetched);
}

INLINE Pixel pm_fetch_in_row(pm_Picture picture, int x, lane_int offsets, int y)
{
    if (picture.view == pm_whole_pixels || picture.view == pm_picture_file)
        return pm_fetch(picture, x + offsets, y);
#define pm_picked(channel) to_lane(pm_pick_samples(picture.frame, picture.layout, channel, x, offsets, y))
    return pm_pixels_from(picture, pm_picked);
}

INLINE Pixel pm_sample(pm_Picture picture, lane x, lane y)
{
    PM_FOR_A_FILE(picture, sample(picture.file, x, y))
#define pm_sampled(channel) pm_sample_view(picture, channel, x, y)
    return pm_pixels_from(picture, pm_sampled);
}

#undef Picture
#define Picture pm_Picture
#define clamped pm_clamped
#define fetch pm_fetch
#define fetch_in_row pm_fetch_in_row
#define from_luma pm_from_luma
#define from_rgb pm_from_rgb
#define load pm_load
#define luma pm_luma
#define sample pm_sample
#define size_of pm_size_of
#define to_rgb pm_to_rgb
