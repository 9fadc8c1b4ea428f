#include "hdr.h"

// The picture in the middle of the result, with `color` around it.
Pixel border(Picture source, Place at, float4 color, int hdr_transfer)
{
    const Pixel paint = graphics_in(hdr_transfer, plain(color));
    const int2 size = size_of(source);
    const int x = at.x - (at.width - size.x) / 2, y = at.y - (at.height - size.y) / 2;
    if (y < 0 || y >= size.y || x + LANES <= 0 || x >= size.x)
        return paint;
    return choose(x + LANE_OFFSETS >= 0 && x + LANE_OFFSETS < size.x, load(source, x, y), paint);
}
