// A warp with linear sampling: turns the picture about its centre, most in the middle.
__constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR;

__kernel void swirl(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 offset = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(result)) - 0.5f;
    const float angle = (1.5f + 0.01f * frame) * max(0.0f, 1.0f - 2.0f * length(offset));
    const float c = cos(angle), s = sin(angle);
    const float2 turned = (float2)(c * offset.x - s * offset.y, s * offset.x + c * offset.y);
    write_imagef(result, at, read_imagef(source, smooth, turned + 0.5f));
}
