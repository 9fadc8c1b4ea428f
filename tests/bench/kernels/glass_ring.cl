// A march that each pixel leaves at its own time: a turning ring of glass, which bends the picture behind it.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float distance_to_ring(float3 p, float turn)
{
    const float2 turned = (float2)(p.y * cos(turn) - p.z * sin(turn), p.y * sin(turn) + p.z * cos(turn));
    return length((float2)(length((float2)(p.x, turned.x)) - 1.0f, turned.y)) - 0.35f;
}

__kernel void glass_ring(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 size = convert_float2(get_image_dim(result));
    const float3 ray = normalize((float3)((convert_float2(at) - 0.5f * size) / size.y, 1.0f));
    const float turn = 0.6f + 0.02f * frame;
    float3 p = (float3)(0.0f, 0.0f, -3.5f);
    float gap = 1.0f;
    for (int i = 0; i < 40 && gap > 0.002f && p.z < 2.0f; i++) {
        gap = distance_to_ring(p, turn);
        p += gap * ray;
    }
    if (gap > 0.002f) {
        write_imagef(result, at, read_imagef(source, nearest, at));
        return;
    }
    const float2 e = (float2)(0.01f, 0.0f);
    const float3 normal = normalize((float3)(distance_to_ring(p + e.xyy, turn), distance_to_ring(p + e.yxy, turn),
                                             distance_to_ring(p + e.yyx, turn)) - distance_to_ring(p, turn));
    const float shine = pow(max(dot(normal, (float3)(-0.4f, -0.5f, -0.768f)), 0.0f), 30.0f);
    const float3 behind = read_imagef(source, nearest, convert_float2(at) - 90.0f * normal.xy).xyz;
    write_imagef(result, at, (float4)(0.9f * behind + shine, 1.0f));
}
