// An early exit, and a spiral of weighted reads: a sharp band, and a lens blur that grows away from it.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void tilt_shift(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float radius = 24.0f * (fabs((float)at.y / get_image_height(result) - 0.55f) - 0.1f);
    if (radius < 0.5f) {
        write_imagef(result, at, read_imagef(source, nearest, at));
        return;
    }
    float4 sum = 0.0f, total = 0.0f;
    for (int i = 0; i < 24; i++) {
        const float angle = 2.39996f * i, reach = radius * sqrt((i + 0.5f) / 24.0f);
        const float2 place = convert_float2(at) + 0.5f + reach * (float2)(cos(angle), sin(angle));
        const float4 p = read_imagef(source, nearest, place), weight = 0.1f + pow(p, (float4)4.0f);
        sum += weight * p;
        total += weight;
    }
    write_imagef(result, at, sum / total);
}
