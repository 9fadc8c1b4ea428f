// Heavy arithmetic on one pixel: a dozen rounds of a quadratic map, then a curve.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void fractal_tint(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 p = read_imagef(source, nearest, at);
    const float2 c = (convert_float2(at) / convert_float2(get_image_dim(result)) - 0.5f) * 0.4f;
    float2 z = 0.0f;
    for (int round = 0; round < 12; round++)
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
    const float3 tinted = pow(p.xyz * 0.9f + 0.05f, (float3)(1.0f + z.x, 1.0f, 1.0f + z.y));
    write_imagef(result, at, (float4)(tinted * exp(-dot(z, z)), p.w));
}
