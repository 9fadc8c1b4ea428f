//! Shows what has changed since the frame before.
//! param show difference|mask|highlight difference Each channel's change, white on black, or a tint on the picture.
//! param threshold float 0.04 [0, 1] A pixel whose channels all change by no more than this is still.
//! param gain float 1 [0, 100] Multiplies the difference.
//! param color colour #ff0000a0 Of the highlight.
//! example motion show=highlight
//! planes together
#include "hdr.h"

Pixel motion(Pixel p, Picture previous, Place at, int show, float threshold, float gain, float4 color,
             int hdr_transfer)
{
    enum { difference, mask, highlight };
    const Pixel change = to_rgb(accumulate(p, load(previous, at.x, at.y), -1.0f));
    const lane r = magnitude(change.r), g = magnitude(change.g), b = magnitude(change.b);
    const lane moved = greater(r, greater(g, b)) > threshold + 1e-6f ? (lane)1.0f : (lane)0.0f;
    const Pixel tint = graphics_in(hdr_transfer, plain(color));
    if (show == highlight)
        return blend(p, rgba(tint.r, tint.g, tint.b, p.a), moved * color.w);
    if (show == mask)
        return from_luma(moved, p.a);
    const lane factor = moved * gain;
    return from_rgb(rgba(lesser(r * factor, 1.0f), lesser(g * factor, 1.0f), lesser(b * factor, 1.0f), p.a));
}
