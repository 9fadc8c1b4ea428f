// Maps the integer image calls onto the float ones, with levels from 0 to 255,
// so that a kernel can never disagree with an image's channel type. Follows either image prelude.

#undef write_imagef
#undef write_imagei
#undef write_imageui
#undef read_imagei
#undef read_imageui

PM_FUNCTION int4 pm_levels(float4 value) { return convert_int4(value * 255.0f + 0.5f); }

PM_FUNCTION void pm_write_imagei(__write_only image2d_t image, int2 at, int4 levels)
{
    pm_write_imagef(image, at, convert_float4(levels) * (1.0f / 255));
}

PM_FUNCTION void pm_write_imageui(__write_only image2d_t image, int2 at, uint4 levels)
{
    pm_write_imagei(image, at, as_int4(levels < 255u ? levels : (uint4)255u));
}

#define write_imagef pm_write_imagef
#define write_imagei pm_write_imagei
#define write_imageui pm_write_imageui
#define read_imagei(...) pm_levels(read_imagef(__VA_ARGS__))
#define read_imageui(...) as_uint4(read_imagei(__VA_ARGS__))
