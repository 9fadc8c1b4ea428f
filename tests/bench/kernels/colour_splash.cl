// Branches in helper functions, and an early exit: keeps the colours near one hue in CIELAB, and turns the rest grey.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

float to_linear(float value)
{
    if (value <= 0.04045f)
        return value / 12.92f;
    return pow((value + 0.055f) / 1.055f, 2.4f);
}

float lab_curve(float value) { return value > 0.008856f ? cbrt(value) : 7.787f * value + 16.0f / 116.0f; }

__kernel void colour_splash(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 p = read_imagef(source, nearest, at);
    const float3 linear = (float3)(to_linear(p.x), to_linear(p.y), to_linear(p.z));
    const float x = lab_curve(dot(linear, (float3)(0.4339f, 0.3762f, 0.1899f)));
    const float y = lab_curve(dot(linear, (float3)(0.2126f, 0.7152f, 0.0722f)));
    const float z = lab_curve(dot(linear, (float3)(0.0178f, 0.1095f, 0.8727f)));
    const float a = 500.0f * (x - y), b = 200.0f * (y - z), lightness = 1.16f * y - 0.16f;
    const float4 grey = (float4)(lightness, lightness, lightness, p.w);
    if (hypot(a, b) < 8.0f) {
        write_imagef(result, at, grey);
        return;
    }
    const float away = fabs(degrees(atan2(b, a)) - 40.0f);
    write_imagef(result, at, mix(p, grey, smoothstep(25.0f, 50.0f, min(away, 360.0f - away))));
}
