// A warp with three linear reads, an early exit and a switch: an old television, with its curved glass and its stripes.
__constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void crt(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 size = convert_float2(get_image_dim(result));
    float2 place = (convert_float2(at) + 0.5f) / size * 2.0f - 1.0f;
    place *= 1.0f + 0.06f * place.yx * place.yx;
    if (fabs(place.x) > 1.0f || fabs(place.y) > 1.0f) {
        write_imagef(result, at, (float4)(0.0f, 0.0f, 0.0f, 1.0f));
        return;
    }
    place = 0.5f * place + 0.5f;
    const float2 fringe = (float2)(1.5f / size.x, 0.0f);
    float3 colour = (float3)(read_imagef(source, smooth, place + fringe).x, read_imagef(source, smooth, place).y,
                             read_imagef(source, smooth, place - fringe).z);
    colour *= 0.85f + 0.15f * sin(place.y * size.y * 1.5f + 0.1f * frame);
    switch (at.x % 3) {
    case 0: colour.yz *= 0.8f; break;
    case 1: colour.xz *= 0.8f; break;
    default: colour.xy *= 0.8f;
    }
    colour *= 1.2f * pow(16.0f * place.x * place.y * (1.0f - place.x) * (1.0f - place.y), 0.2f);
    write_imagef(result, at, (float4)(colour, 1.0f));
}
