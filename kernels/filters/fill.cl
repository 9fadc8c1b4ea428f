//! Paints the whole picture in one colour.
//! param color colour black With an alpha, it tints the picture instead of hiding it.
//! example fill color=#ff800060
//! keeps grey
//! planes separate
#include "hdr.h"

Pixel fill(Pixel p, float4 color, int hdr_transfer)
{
    const Pixel paint = graphics_in(hdr_transfer, plain(color));
    return blend(p, rgba(paint.r, paint.g, paint.b, p.a), color.w);
}
