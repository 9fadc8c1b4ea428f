// Converts between the codings of mpv's stages. The sigmoid keeps a scaler from ringing near black and white.

//!PARAM from
//!TYPE DEFINE
0

//!PARAM to
//!TYPE DEFINE
0

//!HOOK MAIN
//!BIND HOOKED
const int yuv = 0, rgb = 1, linear = 2, sigmoid = 3;
const float centre = 0.75, slope = 6.5;
const float lowest = 1.0 / (1.0 + exp(slope * centre)), span = 1.0 / (1.0 + exp(slope * (centre - 1.0))) - lowest;

vec4 hook()
{
    vec4 colour = HOOKED_texOff(0);
    if (from == yuv)
        colour.rgb = vec4(colour.rgb, 1.0) * pm_to_rgb;
    if (from == sigmoid)
        colour.rgb = (1.0 / (1.0 + exp(slope * (centre - clamp(colour.rgb, 0.0, 1.0)))) - lowest) / span;
    if (from <= rgb && to > rgb)
        colour = linearize(colour);
    if (from > rgb && to == rgb)
        colour = delinearize(colour);
    if (to == sigmoid)
        colour.rgb = centre - log(1.0 / (clamp(colour.rgb, 0.0, 1.0) * span + lowest) - 1.0) / slope;
    return colour;
}
