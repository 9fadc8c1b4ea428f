// How much of a pixel around this place lies inside the picture: 1 up to the outermost centres, then down to 0.
INLINE lane inside(Picture picture, lane x, lane y)
{
    const int2 size = size_of(picture);
    return unit(lesser(x + 1.0f, (float)size.x - x)) * unit(lesser(y + 1.0f, (float)size.y - y));
}
