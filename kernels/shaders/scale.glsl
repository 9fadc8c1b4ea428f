// Scales along one axis, with the kernels that FFmpeg's libplacebo filter has by default.

//!PARAM axis
//!TYPE DEFINE
0

//!PARAM method
//!TYPE ENUM DEFINE
nearest
spline36
mitchell

//!PARAM start
//!DESC Where the result's edge lies, in texels
//!TYPE float
0

//!PARAM pitch
//!DESC Texels for each pixel of the result
//!TYPE float
1

//!HOOK MAIN
//!BIND HOOKED
vec4 texel(float number)
{
    vec2 place = HOOKED_pos;
    place[axis] = (number + 0.5) * HOOKED_pt[axis];
    return HOOKED_tex(place);
}

// The three texels on one side, from the nearest on. That one is `t` away.
vec4 spline_side(float first, float direction, float t)
{
    return texel(first) * (((13.0 / 11.0 * t - 453.0 / 209.0) * t - 3.0 / 209.0) * t + 1.0)
         + texel(first + direction) * (((-6.0 / 11.0 * t + 270.0 / 209.0) * t - 156.0 / 209.0) * t)
         + texel(first + 2.0 * direction) * (((1.0 / 11.0 * t - 45.0 / 209.0) * t + 26.0 / 209.0) * t);
}

// In any unit.
float mitchell_weight(float d)
{
    return d < 1.0 ? (21.0 * d - 36.0) * d * d + 16.0 : d < 2.0 ? ((-7.0 * d + 36.0) * d - 60.0) * d + 32.0 : 0.0;
}

vec4 hook()
{
    const float centre = gl_FragCoord[axis] * pitch + start - 0.5;
#if method == nearest
    return texel(floor(centre + 0.5));
#elif method == spline36
    const float before = floor(centre);
    return spline_side(before, -1.0, centre - before) + spline_side(before + 1.0, 1.0, before + 1.0 - centre);
#else
    const float first = floor(centre - 2.0 * pitch) + 1.0;
    vec4 sum = vec4(0.0);
    float total = 0.0;
    for (int n = 0; n < int(ceil(4.0 * pitch)); n++) {
        const float weight = mitchell_weight(abs(first + float(n) - centre) / pitch);
        sum += texel(first + float(n)) * weight;
        total += weight;
    }
    return sum / total;
#endif
}
