//! Paints the whole picture in one colour.
//! param color colour black With an alpha, it tints the picture instead of hiding it.
//! example fill color=#ff800060
//! keeps grey

Pixel fill(Pixel p, float4 color)
{
    return blend(p, rgba(color.x, color.y, color.z, p.a), color.w);
}
