//! Takes the colour out, and leaves the luma.
//! example grayscale
//! keeps grey
//! planes together

Pixel grayscale(Pixel p)
{
    return from_luma(luma(p), p.a);
}
