// Helper functions with a switch and early returns: turns the hue, by way of HSV.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

typedef struct {
    float hue, saturation, value; // The hue runs from 0 to 6.
} Hsv;

Hsv to_hsv(float3 p)
{
    const float high = fmax(p.x, fmax(p.y, p.z)), range = high - fmin(p.x, fmin(p.y, p.z));
    Hsv colour = {0.0f, 0.0f, high};
    if (range == 0.0f)
        return colour;
    colour.saturation = range / high;
    if (high == p.x)
        colour.hue = (p.y - p.z) / range + 6.0f;
    else if (high == p.y)
        colour.hue = (p.z - p.x) / range + 2.0f;
    else
        colour.hue = (p.x - p.y) / range + 4.0f;
    return colour;
}

float3 to_rgb(Hsv colour)
{
    const float v = colour.value, part = colour.hue - floor(colour.hue), low = v * (1.0f - colour.saturation);
    const float falling = mix(v, low, part), rising = mix(low, v, part);
    switch ((int)colour.hue) {
    case 0: return (float3)(v, rising, low);
    case 1: return (float3)(falling, v, low);
    case 2: return (float3)(low, v, rising);
    case 3: return (float3)(low, falling, v);
    case 4: return (float3)(rising, low, v);
    default: return (float3)(v, low, falling);
    }
}

__kernel void hue_shift(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 p = read_imagef(source, nearest, at);
    Hsv colour = to_hsv(p.xyz);
    colour.hue = fmod(colour.hue + 1.0f + 0.02f * frame, 6.0f);
    colour.saturation = pow(colour.saturation, 0.8f);
    write_imagef(result, at, (float4)(to_rgb(colour), p.w));
}
