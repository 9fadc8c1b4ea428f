//! Makes a negative.
//! example invert
//! keeps grey

Pixel invert(Pixel p)
{
    return rgba(1.0f - p.r, 1.0f - p.g, 1.0f - p.b, p.a);
}
