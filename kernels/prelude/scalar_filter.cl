// For the vectoriser alone, when it takes a function of the short form as a kernel. The function's `Pixel` comes and
// goes as an image of floats, which the pass holds in registers. The vectoriser replaces both functions, as it does
// those of the same names in image_buffers.cl.

PM_FUNCTION float4 pm_load_texel(pm_any_image image, int x, int y, float4 type) { return type; }
PM_FUNCTION void pm_store_texel(pm_any_image image, int x, int y, float4 value) {}

INLINE Place pm_own_place(void)
{
    const Place at = {get_global_id(0), get_global_id(1), get_global_size(0), get_global_size(1)};
    return at;
}

INLINE Pixel pm_take_pixel(__read_only image2d_t image)
{
    return plain(pm_load_texel(image, get_global_id(0), get_global_id(1), (float4)0.0f));
}

INLINE void pm_give_pixel(__write_only image2d_t image, Pixel p)
{
    pm_store_texel(image, get_global_id(0), get_global_id(1), (float4)(p.r, p.g, p.b, p.a));
}
