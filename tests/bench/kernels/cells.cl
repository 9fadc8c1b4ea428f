// Integer hashing and a nearest-neighbour search: a mosaic of irregular cells with dark borders.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

uint hash(uint value)
{
    value = (value ^ value >> 16) * 0x7feb352du;
    value = (value ^ value >> 15) * 0x846ca68bu;
    return value ^ value >> 16;
}

__kernel void cells(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float nearest_distance = 1e9f, second_distance = 1e9f;
    int2 owner = at;
    for (int i = 0; i < 9; i++) {
        const int2 cell = at / 24 + (int2)(i % 3 - 1, i / 3 - 1);
        const uint random = hash(cell.x + hash(cell.y));
        const int2 seed = cell * 24 + (int2)(random % 24, (random >> 16) % 24);
        const float away = distance(convert_float2(seed), convert_float2(at));
        if (away < nearest_distance) {
            second_distance = nearest_distance;
            nearest_distance = away;
            owner = seed;
        } else if (away < second_distance) {
            second_distance = away;
        }
    }
    float4 p = read_imagef(source, nearest, owner);
    p.xyz *= smoothstep(0.0f, 3.0f, second_distance - nearest_distance);
    write_imagef(result, at, p);
}
