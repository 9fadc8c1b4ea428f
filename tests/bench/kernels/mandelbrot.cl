// A loop that each pixel leaves at its own time: the Mandelbrot set, laid over the picture.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void mandelbrot(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 c = convert_float2(at) / get_image_height(result) * 2.4f - (float2)(2.8f, 1.2f);
    float2 z = 0.0f;
    int round = 0;
    for (; round < 64; round++) {
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
        if (dot(z, z) > 16.0f)
            break;
    }
    float4 p = read_imagef(source, nearest, at);
    if (round < 64)
        p.xyz *= 0.6f + 0.4f * cos(0.3f * (round - log2(log2(dot(z, z)))) + (float3)(0.0f, 1.0f, 2.0f));
    write_imagef(result, at, p);
}
