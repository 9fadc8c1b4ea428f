// With real images, only writes change: one outside the picture is dropped, where OpenCL leaves it undefined.

#define PM_FUNCTION static inline __attribute__((always_inline, overloadable))

PM_FUNCTION void pm_write_imagef(__write_only image2d_t image, int2 at, float4 value)
{
    if ((uint)at.x < (uint)get_image_width(image) && (uint)at.y < (uint)get_image_height(image))
        write_imagef(image, at, value);
}
