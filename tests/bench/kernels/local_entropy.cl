// A private histogram that the data indexes: keeps the picture bright where 5x5 pixels have many different levels.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void local_entropy(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    int counts[16] = {0};
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            const float4 p = read_imagef(source, nearest, at + (int2)(dx, dy));
            counts[min((int)(16.0f * dot(p.xyz, (float3)(0.3f, 0.6f, 0.1f))), 15)]++;
        }
    }
    float entropy = 0.0f;
    for (int level = 0; level < 16; level++) {
        if (counts[level] == 0)
            continue;
        const float share = counts[level] / 25.0f;
        entropy -= share * log2(share);
    }
    const float4 p = read_imagef(source, nearest, at);
    write_imagef(result, at, (float4)(p.xyz * (0.3f + 0.35f * entropy), p.w));
}
