// Statistics over overlapping windows: the four 3x3 quadrants' means, each weighted by how calm it is.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void kuwahara(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0.0f;
    float total = 0.0f;
    for (int quadrant = 0; quadrant < 4; quadrant++) {
        const int2 corner = at - 2 * (int2)(quadrant & 1, quadrant >> 1);
        float4 mean = 0.0f;
        float squares = 0.0f;
        for (int i = 0; i < 9; i++) {
            const float4 p = read_imagef(source, nearest, corner + (int2)(i % 3, i / 3));
            mean += p / 9.0f;
            squares += dot(p, p) / 9.0f;
        }
        const float weight = 1.0f / (0.001f + fabs(squares - dot(mean, mean)));
        sum += weight * mean;
        total += weight;
    }
    write_imagef(result, at, sum / total);
}
