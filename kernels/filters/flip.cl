//! Mirrors the picture.
//! param direction horizontal|vertical|both horizontal Horizontal exchanges left and right.
//! example flip direction=vertical
//! host flip
//! keeps grey
//! changes geometry
//! planes separate

Pixel flip(Picture source, Place at, int direction)
{
    enum { horizontal, vertical };
    const int y = direction == horizontal ? at.y : at.height - 1 - at.y;
    const Pixel p = load(source, direction == vertical ? at.x : at.width - LANES - at.x, y);
    return direction == vertical ? p : reversed(p);
}
