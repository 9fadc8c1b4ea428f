// Arrays indexed by the data: the mean colour of the commonest brightness among 5x5 pixels.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void oil_paint(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    int counts[8] = {0};
    float3 sums[8] = {(float3)0.0f};
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            const float3 p = read_imagef(source, nearest, at + (int2)(dx, dy)).xyz;
            const int level = (int)((p.x + p.y + p.z) * 2.6f);
            counts[level]++;
            sums[level] += p;
        }
    }
    int best = 0;
    for (int level = 1; level < 8; level++)
        if (counts[level] > counts[best])
            best = level;
    write_imagef(result, at, (float4)(sums[best] / counts[best], 1.0f));
}
