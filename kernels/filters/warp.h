// As `sample`, but beyond its edges the picture fades into `color` within one pixel.
INLINE Pixel sample_or(Picture picture, lane x, lane y, float4 color)
{
    const int2 size = size_of(picture);
    const lane inside = unit(lesser(x + 1.0f, (float)size.x - x)) * unit(lesser(y + 1.0f, (float)size.y - y));
    return blend(plain(color), sample(picture, x, y), inside);
}
