// An early exit, and a warp in polar coordinates: waves around the centre, and the picture as it is beyond them.
__constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void ripple(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 centre = 0.5f * convert_float2(get_image_dim(result)), offset = convert_float2(at) + 0.5f - centre;
    const float radius = length(offset);
    if (radius > centre.y) {
        write_imagef(result, at, read_imagef(source, at));
        return;
    }
    const float angle = atan2(offset.y, offset.x);
    const float wave = sin(0.08f * radius - 0.2f * frame + 3.0f * angle) * exp(-radius / centre.y);
    const float2 place = centre + (radius + 9.0f * wave) * (float2)(cos(angle), sin(angle));
    write_imagef(result, at, read_imagef(source, smooth, place) * (1.0f + 0.1f * wave));
}
