// With real images, only writes change. One outside the picture is dropped, where OpenCL leaves it undefined,
// and a value is rounded to the nearest level, where OpenCL allows a tenth of a level more.

#define PM_FUNCTION static inline __attribute__((always_inline, overloadable))

PM_FUNCTION void pm_write_imagef(__write_only image2d_t image, int2 at, float4 value)
{
    if (get_image_channel_data_type(image) == CLK_UNORM_INT8)
        value = rint(value * 255.0f) * (1.0f / 255);
    if ((uint)at.x < (uint)get_image_width(image) && (uint)at.y < (uint)get_image_height(image))
        write_imagef(image, at, value);
}
