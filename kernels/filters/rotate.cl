//! Turns the picture. Right angles are exact, and 90 and 270 degrees exchange the width and the height.
//! param angle float 90 [-360, 360] Degrees, clockwise.
//! param expand bool false At other angles, grow the frame to hold the corners.
//! param color colour black Fills what the picture does not cover.
//! example rotate angle=5
//! host rotate
//! keeps grey
//! changes geometry
//! planes separate
//! pass quarter
//! pass half_turn
//! pass oblique
#include "hdr.h"
#include "warp.h"

// The host chooses one of these passes.

// The pixels of column `x`, from row `y` down. On planes, a pass that walks columns gets its source transposed.
INLINE Pixel load_column(Picture source, int x, int y)
{
#ifdef ON_PLANES
    return load(source, y, x);
#else
    return fetch(source, x, y + LANE_OFFSETS);
#endif
}

Pixel quarter(Picture source, Place at, int clockwise)
{
    const Pixel p = load_column(source, clockwise ? at.y : at.height - 1 - at.y,
                                clockwise ? at.width - LANES - at.x : at.x);
    return clockwise ? reversed(p) : p;
}

Pixel half_turn(Picture source, Place at)
{
    return reversed(load(source, at.width - LANES - at.x, at.height - 1 - at.y));
}

// `back` is the matrix that takes an offset from the result's centre to one from the source's.
Pixel oblique(Picture source, Place at, float4 back, float4 color, int hdr_transfer)
{
    const lane x = to_lane(columns(at)) - 0.5f * (at.width - 1);
    const float y = at.y - 0.5f * (at.height - 1);
    const int2 size = size_of(source);
    const lane column = back.s0 * x + (back.s1 * y + 0.5f * (size.x - 1));
    const lane row = back.s2 * x + (back.s3 * y + 0.5f * (size.y - 1));
    const Pixel border = graphics_in(hdr_transfer, plain(color));
    return blend(border, sample(source, column, row), inside(source, column, row));
}
