//! Makes a negative.
//! example invert
//! keeps grey
//! planes separate

Pixel invert(Pixel p)
{
    const Pixel white = from_luma(1.0f, 1.0f);
    return rgba(white.r - p.r, white.g - p.g, white.b - p.b, p.a);
}
