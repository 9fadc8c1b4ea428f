// Procedural noise with a hash of sines: five octaves of drifting fog, thicker towards the bottom.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float hash(float2 cell)
{
    const float value = sin(dot(cell, (float2)(127.1f, 311.7f))) * 43758.5453f;
    return value - floor(value);
}

float value_noise(float2 place)
{
    const float2 cell = floor(place), part = place - cell, share = part * part * (3.0f - 2.0f * part);
    return mix(mix(hash(cell), hash(cell + (float2)(1.0f, 0.0f)), share.x),
               mix(hash(cell + (float2)(0.0f, 1.0f)), hash(cell + 1.0f), share.x), share.y);
}

__kernel void fog(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 place = convert_float2(at) / 300.0f + (float2)(0.02f * frame, 0.0f);
    float density = 0.0f, amplitude = 0.5f;
    for (int octave = 0; octave < 5; octave++) {
        density += amplitude * value_noise(place);
        place = (float2)(1.6f * place.x + 1.2f * place.y, 1.6f * place.y - 1.2f * place.x);
        amplitude *= 0.5f;
    }
    const float cover = 1.0f - exp(-2.0f * density * at.y / get_image_height(result));
    write_imagef(result, at, mix(read_imagef(source, nearest, at), (float4)(0.8f, 0.82f, 0.85f, 1.0f), cover));
}
