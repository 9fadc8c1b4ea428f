// Maps the integer image calls onto the float ones, with levels from 0 to 255,
// so that a kernel can never disagree with an image's channel type. Follows either image prelude.

#undef write_imagef
#undef write_imagei
#undef write_imageui
#undef read_imagei
#undef read_imageui

// Bytes in a buffer are those levels already.
#if PM_IMAGES_ARE_BUFFERS && !PM_TEXEL_GREY && !PM_TEXEL_DEEP && !PM_TEXEL_FLOAT
PM_FUNCTION int4 pm_levels_at(__read_only image2d_t image, sampler_t sampler, int2 at)
{
    const int4 levels = __builtin_convertvector(pm_load_texel(image, at.x, at.y), int4);
    return pm_is_border(image, sampler, at.x, at.y) ? (int4)0 : levels;
}

#define pm_read_levels(image, at) pm_levels_at(image, CLK_ADDRESS_CLAMP_TO_EDGE, at)
#define pm_sample_levels pm_levels_at

PM_FUNCTION void pm_write_imagei(__write_only image2d_t image, int2 at, int4 levels)
{
    levels = levels > 0 ? levels : (int4)0;
    pm_store_texel(image, at.x, at.y, __builtin_convertvector(levels < 255 ? levels : (int4)255, uchar4));
}
#else
#define pm_read_levels(image, at) (read_imagef(image, at) * 255.0f + 0.5f)
#define pm_sample_levels(image, sampler, at) (read_imagef(image, sampler, at) * 255.0f + 0.5f)

PM_FUNCTION void pm_write_imagei(__write_only image2d_t image, int2 at, int4 levels)
{
    pm_write_imagef(image, at, convert_float4(levels) * (1.0f / 255));
}
#endif

#define PM_READS(name, type) \
    PM_FUNCTION type##4 name(__read_only image2d_t image, int2 at) \
    { return convert_##type##4(pm_read_levels(image, at)); } \
    PM_FUNCTION type##4 name(__read_only image2d_t image, sampler_t sampler, int2 at) \
    { return convert_##type##4(pm_sample_levels(image, sampler, at)); } \
    PM_FUNCTION type##4 name(__read_only image2d_t image, sampler_t sampler, float2 at) \
    { return convert_##type##4(read_imagef(image, sampler, at) * 255.0f + 0.5f); }
PM_READS(pm_read_imagei, int)
PM_READS(pm_read_imageui, uint)

PM_FUNCTION void pm_write_imageui(__write_only image2d_t image, int2 at, uint4 levels)
{
    pm_write_imagei(image, at, as_int4(levels < 255u ? levels : (uint4)255u));
}

#define write_imagef pm_write_imagef
#define write_imagei pm_write_imagei
#define write_imageui pm_write_imageui
#define read_imagei pm_read_imagei
#define read_imageui pm_read_imageui
