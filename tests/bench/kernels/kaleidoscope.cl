// Polar coordinates and a branch: one wedge of the picture, mirrored around the centre.
__constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;

__kernel void kaleidoscope(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 size = convert_float2(get_image_dim(result)), offset = (convert_float2(at) - 0.5f * size) / size.y;
    const float wedge = 2.0f * M_PI_F / 7.0f, radius = length(offset);
    float angle = fmod(atan2(offset.y, offset.x) + 2.0f * M_PI_F, wedge);
    if (angle > 0.5f * wedge)
        angle = wedge - angle;
    angle += 0.01f * frame;
    write_imagef(result, at, read_imagef(source, smooth, 0.5f + radius * (float2)(cos(angle), sin(angle))));
}
