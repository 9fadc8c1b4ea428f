//! Turns HDR (PQ or HLG) into SDR with the colours of BT.709, and leaves SDR alone.
//! Shadows and mid-tones keep their light, and highlights roll off by the curve of ITU-R BT.2390.
//! param peak float 0 [0, 10000] The brightest light to tell apart, in nits. 0 takes it from the video, or else 1000.
//! param white float 203 [50, 1000] The nits that SDR white stands for. Less makes the picture brighter.
//! example tonemap white=150
//! host tonemap
//! keeps grey

// Light is 1 at SDR white. The host fits each curve with 16 cubics, and gives their coefficients by rising power.
INLINE lane follow(__global const float *curve, lane position)
{
    position = lesser(greater(position, 0.0f), 15.999999f);
    const lane_int piece = to_int(position);
    const lane t = position - to_lane(piece);
    return (pick(curve, piece) + t * pick(curve + 16, piece))
         + t * t * (pick(curve + 32, piece) + t * pick(curve + 48, piece));
}

// The position on a curve that has one piece for each doubling from 2^lowest on. A float's exponent gives the piece,
// and its mantissa the position within it.
INLINE lane octaves(lane value, int lowest)
{
    return to_lane(pm_reinterpret(greater(value, 0.0f), int) - ((127 + lowest) << 23)) * 0x1p-23f;
}

INLINE lane decoded(lane signal, __global const float *root_of_light)
{
    const lane root = follow(root_of_light, 16.0f * signal);
    return root * root;
}

INLINE lane encoded(lane light, __global const float *signal_of_root)
{
    return follow(signal_of_root, octaves(sqrt(greater(light, 0.0f)), -16));
}

INLINE Pixel scaled(Pixel p, lane gain) { return rgba(p.r * gain, p.g * gain, p.b * gain, p.a); }

// A colour beyond BT.709 moves towards the grey of its own luminance until it fits, which keeps its hue.
INLINE Pixel to_bt709(Pixel p, __global const float *m)
{
    p = rgba(m[0] * p.r + m[1] * p.g + m[2] * p.b, m[3] * p.r + m[4] * p.g + m[5] * p.b,
             m[6] * p.r + m[7] * p.g + m[8] * p.b, p.a);
    const lane grey = luma(p), lack = greater(-lesser(p.r, lesser(p.g, p.b)), 0.0f);
    return blend(p, rgba(grey, grey, grey, p.a), lack / greater(grey + lack, 1e-12f));
}

Pixel tonemap(Pixel p, bool hlg, __global const float *root_of_light, __global const float *display_gain,
              __global const float *gamut, __global const float *roll_off, __global const float *signal_of_root)
{
    p = rgba(decoded(p.r, root_of_light), decoded(p.g, root_of_light), decoded(p.b, root_of_light), p.a);
    if (hlg) // HLG encodes the scene's light, which must be converted to a display's.
        p = scaled(p, follow(display_gain, octaves(0.2627f * p.r + 0.6780f * p.g + 0.0593f * p.b, -16)));
    p = to_bt709(p, gamut);

    // Using one gain for all channels keeps the hue. It is chosen for the brightest channel, so that none is clipped.
    p = scaled(p, follow(roll_off, octaves(greater(p.r, greater(p.g, p.b)), -7)));
    return rgba(encoded(p.r, signal_of_root), encoded(p.g, signal_of_root), encoded(p.b, signal_of_root), p.a);
}
