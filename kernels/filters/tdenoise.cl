//! Removes noise by averaging over time where the picture is still, and among similar neighbours where it moves.
//! param strength float 3 [0, 50] The noise to remove: its standard deviation, in levels of 255.
//! example tdenoise strength=7
//! channels ycbcr
//! keeps grey

// Luma is in `r`, and chroma in `g` and `b`. Differences are judged in multiples of the noise.

// 1 for no difference, and 0 from `limit` on.
INLINE lane likeness(lane squared_difference, float limit)
{
    return greater(1.0f - squared_difference * (1.0f / (limit * limit)), 0.0f);
}

INLINE lane squared(lane value) { return value * value; }

// The mean of similar neighbours. Chroma uses only the distant ones, since the near ones may share a subsampled chroma
// sample with this pixel.
INLINE Pixel smoothed(Picture source, Place at, Pixel own, float noise)
{
    Pixel sum = own;
    lane luma_weight = 1.0f, chroma_weight = 1.0f;
    UNROLL for (int i = 0; i < 4; i++) {
        const int dx = (i == 0) - (i == 1), dy = (i == 2) - (i == 3);
        const lane near = load(source, at.x + dx, at.y + dy).r;
        const Pixel far = load(source, at.x + 2 * dx + dy, at.y + 2 * dy - dx);
        const lane near_share = likeness(squared(near - own.r), 4.5f * noise);
        const lane far_share = likeness(squared(far.r - own.r), 4 * noise);
        const lane chroma_share = likeness(squared(far.g - own.g) + squared(far.b - own.b), 6.5f * noise);
        sum = rgba(sum.r + near_share * near + far_share * far.r, sum.g + chroma_share * far.g,
                   sum.b + chroma_share * far.b, own.a);
        luma_weight += near_share + far_share;
        chroma_weight += chroma_share;
    }
    const lane chroma_gain = 1.0f / chroma_weight;
    return rgba(sum.r / luma_weight, sum.g * chroma_gain, sum.b * chroma_gain, own.a);
}

// Moves `share` of the way from `from` to `to`, but by a minimum step. A step of less than half a level would be lost
// in rounding, and an old picture would never fade completely.
INLINE lane approach(lane from, lane to, lane share)
{
    const lane gap = to - from, step = gap * share, least = lesser(greater(gap, -0.6f / 255), 0.6f / 255);
    return from + (magnitude(step) > magnitude(least) ? step : least);
}

Pixel tdenoise(Picture source, Picture previous_output, Place at, float strength)
{
    const float noise = (strength + 0.01f) / 255;
    const Pixel now = load(source, at.x, at.y), before = load(previous_output, at.x, at.y);
    const Pixel smooth = smoothed(source, at, now, noise);

    // In the summed change of five pixels, noise cancels out and motion does not.
    lane drift = now.r - before.r;
    UNROLL for (int i = 0; i < 4; i++) {
        const int x = at.x + (i == 0) - (i == 1), y = at.y + (i == 2) - (i == 3);
        drift += load(source, x, y).r - load(previous_output, x, y).r;
    }
    const lane in_luma = 0.2f * greater(magnitude(drift), magnitude(now.r - before.r));
    const lane in_chroma = 0.7f * greater(magnitude(smooth.g - before.g), magnitude(smooth.b - before.b));
    const lane moving = unit(greater(in_luma, in_chroma) * (0.8f / noise) - 0.25f);

    const lane fresh = now.r + (smooth.r - now.r) * (0.9f + 0.1f * moving);
    const lane chroma_share = 0.2f + 0.8f * moving * moving;
    return rgba(approach(before.r, fresh, 0.22f + 0.78f * moving), approach(before.g, smooth.g, chroma_share),
                approach(before.b, smooth.b, chroma_share), now.a);
}
