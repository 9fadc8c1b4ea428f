//! Takes the colour out, and leaves the luma.
//! example grayscale
//! keeps grey

Pixel grayscale(Pixel p)
{
    const lane grey = luma(p);
    return rgba(grey, grey, grey, p.a);
}
