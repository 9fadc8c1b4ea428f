//! Measures each frame's luma, and leaves the picture as it is.
//! A covered camera has a narrow histogram, a blurred one less sharpness than usual, and a frozen one no change at all.
//! A scene cut is a peak of change.
//! result histogram uint[256] How many pixels have each level, from black to white.
//! result mean float From 0 for black to 1 for white.
//! result sharpness float The mean distance of a pixel from the average of its four neighbours, on the same scale.
//! result change float The mean distance of a pixel from its value in the frame before. 0 for the first frame.
//! example stats
//! expects fields

void stats(Luma source, Luma previous, Place at, Sum histogram, Sum mean, Sum sharpness, Sum change)
{
    const float share = 1.0f / at.width / at.height;
    const lane own = load_luma(source, at.x, at.y);
    const lane around = (load_luma(source, at.x - 1, at.y) + load_luma(source, at.x + 1, at.y))
                      + (load_luma(source, at.x, at.y - 1) + load_luma(source, at.x, at.y + 1));
    add_at(histogram, bound(to_int(own * 255.0f + 0.5f), 0, 255), 1);
    add_to(mean, own * share);
    add_to(sharpness, magnitude(own - 0.25f * around) * share);
    add_to(change, magnitude(own - load_luma(previous, at.x, at.y)) * share);
}
