// Integer coordinates and branches: a dot for each cell of 8x8 pixels, as large as the cell's centre is bright.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void halftone(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const int2 centre = at / 8 * 8 + 4;
    float4 p = read_imagef(source, nearest, centre);
    const float radius = 5.0f * sqrt(dot(p.xyz, (float3)(0.3f, 0.6f, 0.1f)));
    const float beyond = distance(convert_float2(at), convert_float2(centre)) - radius;
    if (beyond > 0.0f)
        p.xyz *= clamp(1.0f - beyond, 0.2f, 1.0f);
    write_imagef(result, at, p);
}
