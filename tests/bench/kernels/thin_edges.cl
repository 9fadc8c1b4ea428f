// Reads that depend on the data: Sobel edges, kept only where they are strongest along their gradient.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
__constant float sobel[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};

float2 gradient(__read_only image2d_t source, int2 at)
{
    float2 sum = 0.0f;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            const float4 p = read_imagef(source, nearest, at + (int2)(column - 1, row - 1));
            sum += dot(p.xyz, (float3)(0.3f, 0.6f, 0.1f)) * (float2)(sobel[row][column], sobel[column][row]);
        }
    }
    return sum;
}

__kernel void thin_edges(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 slope = gradient(source, at);
    const float strength = length(slope);
    float level = 0.0f;
    if (strength > 0.1f) {
        const int2 along = convert_int2_rte(slope / strength);
        if (strength >= length(gradient(source, at + along)) && strength >= length(gradient(source, at - along)))
            level = smoothstep(0.1f, 0.5f, strength);
    }
    write_imagef(result, at, (float4)(level, level, level, 1.0f));
}
