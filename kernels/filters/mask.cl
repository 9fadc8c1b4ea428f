//! Burns a privacy mask into the picture. Every pixel that a polygon touches is covered, and opaque.
//! Put it first in the chain, since a filter before it may move or spread what it should hide.
//! A pixelated or blurred mask is made from a few cell averages alone, coarsely rounded, so no detail is left to recover.
//! It still shows rough colour and movement; a solid one shows nothing. A file's cover art and attached pictures are left out.
//! Boxes that differ from frame to frame come from a file or through the API; docs/moving-masks.md says how.
//! param polygon float[] '' [0, 1] x,y of three or more corners, as fractions of the width and height. Give it again for each further polygon.
//! param style solid|pixelate|blur solid What takes the place of the picture.
//! param color colour black Of a solid mask. Its alpha is ignored.
//! param cells int 6 [1, 8] How many cells span the largest polygon. A cell is at least 16 pixels wide.
//! param boxes posted/file '' A file with a line of boxes for each frame, or `posted` to take them from the daemon's API.
//! param margin float 0 [0, 4] Widens each box on every side by this share of its size.
//! param hold float 0 [0, 10] A box stays hidden for this many seconds more.
//! param wait float 0.3 [0, 2] How many seconds a frame waits for posted boxes, before it is hidden whole.
//! example mask polygon=0,0,0.3,0,0.3,0.4,0,0.4 style=pixelate
//! host mask
//! expects fields
//! keeps grey
//! hides areas
//! planes together
//! pass solid
//! pass strips
//! pass averages
//! pass obscure
#include "hdr.h"

// The host runs `solid`, or else the other three. It gives one bit for each pixel, in rows of whole words.
INLINE uint covered_bits(__global const uint *covered, Place at)
{
    return covered[at.y * ((at.width + 31) >> 5) + (at.x >> 5)] >> (at.x & 31) & ((1u << LANES) - 1);
}

INLINE Pixel cover(Pixel p, uint lanes, Pixel with)
{
    return choose(((lane_int)lanes >> LANE_OFFSETS & 1) != 0, rgba(with.r, with.g, with.b, 1.0f), p);
}

Pixel solid(Pixel p, Place at, __global const uint *covered, float4 color, int hdr_transfer)
{
    const uint lanes = covered_bits(covered, at);
    return lanes ? cover(p, lanes, graphics_in(hdr_transfer, plain(color))) : p;
}

// The cells are squares of `cell` pixels from `corner` on, and those up to `last_cell` are needed. This averages each
// column of each row of cells.
Pixel strips(Picture source, Place at, int2 corner, int cell, int2 last_cell)
{
    Pixel mean = plain(0.0f);
    for (int i = 0; i < cell && at.y <= last_cell.y && at.x < (last_cell.x + 1) * cell; i++)
        mean = accumulate(mean, load(source, corner.x + at.x, corner.y + at.y * cell + i), 1.0f / cell);
    return mean;
}

INLINE lane coarse(lane value, float steps) { return to_lane(floor_int(value * steps + 0.5f)) / steps; }

// The averages are rounded coarsely. Exact ones would let someone test guesses at a hidden text, or work out one pixel
// from the other pixels of its cell.
// Luma and chroma are rounded separately, so that grey stays grey.
Pixel averages(Picture source, Place at, int cell, int2 last_cell)
{
    Pixel mean = plain(0.0f);
    for (int i = 0; i < cell && at.y <= last_cell.y && at.x <= last_cell.x; i++)
        mean = accumulate(mean, fetch(source, columns(at) * cell + i, at.y), 1.0f / cell);
    const Pixel rgb = to_rgb(mean);
    const lane exact = luma(mean), grey = coarse(exact, 16);
    const lane red = coarse(rgb.r - exact, 32), blue = coarse(rgb.b - exact, 32);
    const lane green = (0.2126f * red + 0.0722f * blue) * (-1.0f / 0.7152f);
    return from_rgb(rgba(unit(grey + red), unit(grey + green), unit(grey + blue), 1.0f));
}

Pixel obscure(Picture source, Picture original, Place at, __global const uint *covered, int2 corner, int cell,
              int2 last_cell, bool blurred, float4 color, int hdr_transfer)
{
    const Pixel p = load(original, at.x, at.y);
    const uint lanes = covered_bits(covered, at);
    if (!lanes)
        return p;
    if (last_cell.x < 0) // The frame's boxes have not come.
        return solid(p, at, covered, color, hdr_transfer);
    const lane x = (to_lane(columns(at) - corner.x) + 0.5f) / (float)cell;
    const lane y = (at.y - corner.y + 0.5f) / cell;
    return cover(p, lanes, blurred ? sample(source, x - 0.5f, y - 0.5f) : fetch(source, to_int(x), to_int(y)));
}
