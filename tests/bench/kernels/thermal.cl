// A search in private arrays, with `break`: false colours for the brightness, after a 3x3 blur, with some grain.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void thermal(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float weights[3] = {0.25f, 0.5f, 0.25f}, levels[6] = {0.0f, 0.15f, 0.4f, 0.6f, 0.85f, 1.0f};
    const float3 colours[6] = {(float3)(0.0f, 0.0f, 0.1f), (float3)(0.1f, 0.0f, 0.6f), (float3)(0.7f, 0.0f, 0.6f),
                               (float3)(1.0f, 0.3f, 0.0f), (float3)(1.0f, 0.9f, 0.1f), (float3)(1.0f, 1.0f, 1.0f)};
    float heat = 0.0f;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            heat += weights[row] * weights[column]
                  * dot(read_imagef(source, nearest, at + (int2)(column - 1, row - 1)).xyz, (float3)(0.3f, 0.6f, 0.1f));
    const uint random = (at.x * 1973u + at.y * 9277u + frame * 26699u) * 0x9e3779b1u;
    heat = clamp(log1p(3.0f * heat) / log(4.0f) + ((random ^ random >> 15) % 256 - 127.5f) / 8000.0f, 0.0f, 1.0f);
    int upper = 1;
    for (; upper < 5; upper++)
        if (heat <= levels[upper])
            break;
    const float share = (heat - levels[upper - 1]) / (levels[upper] - levels[upper - 1]);
    write_imagef(result, at, (float4)(mix(colours[upper - 1], colours[upper], share), 1.0f));
}
