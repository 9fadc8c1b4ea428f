//! Turns HDR (PQ or HLG) into SDR with the colours of BT.709, and leaves SDR alone.
//! Shadows and mid-tones keep their light, and highlights roll off by the curve of ITU-R BT.2390.
//! param peak float 0 [0, 10000] The brightest light to tell apart, in nits. 0 takes it from the video, or else 1000.
//! param white float 203 [50, 1000] The nits that SDR white stands for. Less makes the picture brighter.
//! example tonemap white=150
//! host tonemap
//! keeps grey
#include "hdr.h"

// A colour beyond BT.709 moves towards the grey of its own luminance until it fits, which keeps its hue.
INLINE Pixel to_bt709(Pixel p, __global const float *m)
{
    p = rgba(m[0] * p.r + m[1] * p.g + m[2] * p.b, m[3] * p.r + m[4] * p.g + m[5] * p.b,
             m[6] * p.r + m[7] * p.g + m[8] * p.b, p.a);
    const lane grey = luma(p), lack = greater(-lesser(p.r, lesser(p.g, p.b)), 0.0f);
    return blend(p, rgba(grey, grey, grey, p.a), lack / greater(grey + lack, 1e-12f));
}

// Between PQ signals: straight up to `knee`, then a Hermite spline that levels out at `top` for `peak`.
INLINE lane roll_off(lane signal, float knee, float peak, float top)
{
    const float span = peak - knee, rise = top - knee;
    const lane t = unit((signal - knee) * (1.0f / span));
    return lesser(signal, knee) + t * (span + t * (3 * rise - 2 * span + t * (span - 2 * rise)));
}

Pixel tonemap(Pixel p, bool hlg, __global const float *gamut, float knee, float peak_signal, float white_signal,
              float white)
{
    p = hlg ? hlg_to_light(p) : rgba(pq_to_light(p.r), pq_to_light(p.g), pq_to_light(p.b), p.a);
    p = to_bt709(p, gamut);

    // One gain for all channels keeps the hue, and taking it from the brightest leaves none to clip.
    const lane brightest = greater(greater(p.r, p.g), greater(p.b, 1e-12f));
    const lane mapped = pq_to_light(roll_off(light_to_pq(brightest), knee, peak_signal, white_signal));
    p = scaled(p, mapped / brightest * (10000.0f / white));

    const float bt1886 = 1.0f / 2.4f;
    return rgba(power(p.r, bt1886), power(p.g, bt1886), power(p.b, bt1886), p.a);
}
