//! Puts the picture in the middle of a larger frame.
//! param width int 0 [0, 16384] Of the frame. 0 keeps the picture's.
//! param height int 0 [0, 16384] Of the frame. 0 keeps the picture's.
//! param color colour black Of the border.
//! example pad width=1920 height=1920
//! host pad
//! keeps grey
//! changes geometry
#include "hdr.h"

Pixel pad(Picture source, Place at, float4 color, int hdr_transfer)
{
    const Pixel border = graphics_in(hdr_transfer, plain(color));
    const int2 size = size_of(source);
    const int x = at.x - (at.width - size.x) / 2, y = at.y - (at.height - size.y) / 2;
    if (y < 0 || y >= size.y || x + LANES <= 0 || x >= size.x)
        return border;
    return choose(x + LANE_OFFSETS >= 0 && x + LANE_OFFSETS < size.x, load(source, x, y), border);
}
