//! Removes noise by averaging over time where the picture is still, and among similar neighbours where it moves.
//! param strength float 4 [0, 50] The noise to remove: its standard deviation, in levels of 255.
//! example tdenoise strength=8
//! keeps grey

// The share of each new frame in a still picture.
#define LEAST_SHARE 0.2f

// Steps of less than half a level would be rounded away, and leave a ghost for ever.
INLINE lane approach(lane from, lane to, lane share)
{
    const lane gap = to - from, least = 0.6f / 255;
    return from + lesser(greater(gap * share, lesser(gap, least)), greater(gap * share, greater(gap, -least)));
}

Pixel tdenoise(Picture source, Picture previous_output, Place at, float strength)
{
    const float per_noise = 255.0f / (strength + 1e-3f);
    const Pixel now = load(source, at.x, at.y), before = load(previous_output, at.x, at.y);

    // Noise cancels in the change of five pixels together, and motion does not.
    Pixel drift = accumulate(now, before, -1.0f);
    Pixel smooth = now;
    lane total = 1.0f;
    UNROLL for (int i = 0; i < 4; i++) {
        const int x = at.x + (i == 0) - (i == 1), y = at.y + (i == 2) - (i == 3);
        const Pixel near = load(source, x, y);
        const lane contrast = (luma(near) - luma(now)) * (per_noise / 6);
        const lane weight = greater(1.0f - contrast * contrast, 0.0f);
        smooth = accumulate(smooth, near, weight);
        total += weight;
        drift = accumulate(accumulate(drift, near, 1.0f), load(previous_output, x, y), -1.0f);
    }
    smooth = accumulate(plain(0.0f), smooth, 1.0f / total);

    const lane in_colour = greater(magnitude(drift.r), greater(magnitude(drift.g), magnitude(drift.b)));
    const lane change = greater(greater(magnitude(luma(drift)), 0.3f * in_colour) * 0.2f,
                                0.3f * magnitude(luma(now) - luma(before)));
    const lane moving = unit(change * per_noise * 0.8f - 0.4f);

    const Pixel fresh = blend(now, smooth, 0.5f + 0.5f * moving);
    const lane share = LEAST_SHARE + (1.0f - LEAST_SHARE) * moving;
    return rgba(approach(before.r, fresh.r, share), approach(before.g, fresh.g, share),
                approach(before.b, fresh.b, share), now.a);
}
