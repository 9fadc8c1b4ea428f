// Constant tables and a search: the nearest of eight colours, after ordered dithering in linear light.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
__constant uchar bayer[16] = {0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5};
__constant float3 palette[8] = {
    (float3)(0.0f, 0.0f, 0.0f), (float3)(0.1f, 0.2f, 0.6f), (float3)(0.8f, 0.1f, 0.2f), (float3)(0.1f, 0.6f, 0.3f),
    (float3)(0.9f, 0.6f, 0.1f), (float3)(0.3f, 0.7f, 0.9f), (float3)(0.6f, 0.6f, 0.6f), (float3)(1.0f, 1.0f, 0.9f)};

__kernel void dither(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float3 linear = pow(read_imagef(source, nearest, at).xyz, (float3)2.2f);
    const float3 wanted = linear + (bayer[at.y % 4 * 4 + at.x % 4] - 7.5f) / 40.0f;
    int best = 0;
    float least = INFINITY;
    for (int i = 0; i < 8; i++) {
        const float3 error = wanted - palette[i] * palette[i];
        if (dot(error, error) < least) {
            least = dot(error, error);
            best = i;
        }
    }
    write_imagef(result, at, (float4)(palette[best], 1.0f));
}
