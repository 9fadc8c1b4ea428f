// A small stencil: the pixel, plus its difference from each of its four neighbours.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void cross_sharpen(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 5.0f * read_imagef(source, nearest, (int2)(x, y));
    sum -= read_imagef(source, nearest, (int2)(x - 1, y));
    sum -= read_imagef(source, nearest, (int2)(x + 1, y));
    sum -= read_imagef(source, nearest, (int2)(x, y - 1));
    sum -= read_imagef(source, nearest, (int2)(x, y + 1));
    write_imagef(result, (int2)(x, y), sum);
}
