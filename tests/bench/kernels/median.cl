// A private array and an insertion sort: of 3x3 pixels, the one with the median brightness.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void median(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 pixels[9];
    for (int i = 0; i < 9; i++) {
        float4 p = read_imagef(source, nearest, at + (int2)(i % 3 - 1, i / 3 - 1));
        p.w = p.x + p.y + p.z;
        int place = i;
        for (; place > 0 && pixels[place - 1].w > p.w; place--)
            pixels[place] = pixels[place - 1];
        pixels[place] = p;
    }
    write_imagef(result, at, (float4)(pixels[4].xyz, 1.0f));
}
