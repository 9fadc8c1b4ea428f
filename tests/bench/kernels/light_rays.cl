// A march with `continue` and `break`: gathers the bright pixels on the way towards the centre.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void light_rays(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 start = convert_float2(at), step = (0.5f * convert_float2(get_image_dim(result)) - start) / 64.0f;
    float4 p = read_imagef(source, nearest, at);
    float glow = 0.0f;
    for (int i = 1; i <= 16; i++) {
        const float4 seen = read_imagef(source, nearest, start + i * step);
        const float brightness = dot(seen.xyz, (float3)(0.3f, 0.6f, 0.1f));
        if (brightness < 0.5f)
            continue;
        glow += (brightness - 0.5f) * exp(-0.15f * i);
        if (glow > 1.0f)
            break;
    }
    p.xyz += 0.4f * tanh(glow);
    write_imagef(result, at, p);
}
