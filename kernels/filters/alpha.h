// For filters that take colour from a neighbourhood, and leave each pixel its own alpha.
INLINE Pixel with_alpha_of(Picture picture, Place at, Pixel p)
{
    return rgba(p.r, p.g, p.b, load(picture, at.x, at.y).a);
}
