//! Shows edges as light on black: the size of the luma's Sobel gradient.
//! param gain float 1 [0, 100] Multiplies the result.
//! example edges gain=2
//! keeps grey
//! planes together

Pixel edges(Picture source, Place at, float gain)
{
    lane across = 0.0f, down = 0.0f;
    UNROLL for (int y = -1; y <= 1; y++) {
        UNROLL for (int x = -1; x <= 1; x++) {
            const lane value = luma(load(source, at.x + x, at.y + y));
            if (x)
                across += value * (float)(y ? x : 2 * x);
            if (y)
                down += value * (float)(x ? y : 2 * y);
        }
    }
    const lane size = gain * sqrt(across * across + down * down);
    return from_luma(unit(size), load(source, at.x, at.y).a);
}
