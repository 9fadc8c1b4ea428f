//! Gives a side input the transfer and the primaries of the main input. SDR white is 203 nits, by ITU-R BT.2408.
//! param transfer int The code of H.273. HDR must be tone-mapped before it can become SDR.
//! param primaries int The code of H.273.
//! host recolour
#include "hdr.h"

enum { pq = 16, hlg = 18 };

INLINE Pixel times(Pixel p, lane gain) { return rgba(p.r * gain, p.g * gain, p.b * gain, p.a); }

// The luminance of BT.2020's primaries.
INLINE lane luminance(Pixel p) { return 0.2627f * p.r + 0.6780f * p.g + 0.0593f * p.b; }

// Light runs from 0 to 1 for 10,000 nits. That of HLG is the scene's.
INLINE lane decoded(int transfer, lane signal)
{
    if (transfer == hlg)
        return signal <= 0.5f ? signal * signal * (1.0f / 3)
                              : (quick_exp2((signal - 0.55991073f) * (M_LOG2E_F / 0.17883277f)) + 0.28466892f) * (1.0f / 12);
    if (transfer != pq)
        return 0.0203f * power(signal, 2.4f);
    const lane root = power(signal, 1.0f / 78.84375f);
    return power(greater(root - 0.8359375f, 0.0f) / (18.8515625f - 18.6875f * root), 1.0f / 0.1593017578125f);
}

INLINE lane encoded(int transfer, lane light)
{
    return transfer == pq ? light_to_pq(light) : transfer == hlg ? scene_to_hlg(light) : power(light * (1.0f / 0.0203f), 1.0f / 2.4f);
}

INLINE Pixel transformed(Pixel p, __global const float *m)
{
    return rgba(m[0] * p.r + m[1] * p.g + m[2] * p.b, m[3] * p.r + m[4] * p.g + m[5] * p.b,
                m[6] * p.r + m[7] * p.g + m[8] * p.b, p.a);
}

// HLG's reference display has 1000 nits and a system gamma of 1.2.
Pixel recolour(Pixel p, int hdr_transfer, int transfer, __global const float *to_bt709, __global const float *from_bt709)
{
    p = rgba(decoded(hdr_transfer, p.r), decoded(hdr_transfer, p.g), decoded(hdr_transfer, p.b), p.a);
    if (hdr_transfer == hlg)
        p = times(p, 0.1f * power(luminance(p), 0.2f));
    p = clamped(transformed(transformed(p, to_bt709), from_bt709));
    if (transfer == hlg)
        p = times(p, 10.0f * power(10.0f * luminance(p), -1.0f / 6));
    return rgba(encoded(transfer, p.r), encoded(transfer, p.g), encoded(transfer, p.b), p.a);
}
