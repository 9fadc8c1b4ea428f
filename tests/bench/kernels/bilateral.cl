// A transcendental for each tap: the mean of 5x5 pixels, weighted by distance and by difference.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void bilateral(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 centre = read_imagef(source, nearest, at);
    float4 sum = 0.0f;
    float total = 0.0f;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            const float4 p = read_imagef(source, nearest, at + (int2)(dx, dy));
            const float3 difference = p.xyz - centre.xyz;
            const float weight = exp(-(dx * dx + dy * dy) / 8.0f - dot(difference, difference) * 50.0f);
            sum += weight * p;
            total += weight;
        }
    }
    write_imagef(result, at, sum / total);
}
