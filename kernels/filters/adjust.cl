//! Changes brightness, contrast, saturation, gamma and colour temperature.
//! The first four have the scales of ffmpeg's eq filter.
//! param brightness float 0 [-1, 1] Added to the luma.
//! param contrast float 1 [-1000, 1000] Stretches the luma around mid-grey.
//! param saturation float 1 [0, 3] 0 is grey.
//! param gamma float 1 [0.1, 10] Above 1 brightens the mid-tones.
//! param temperature float 0 [-1, 1] Below 0 is cooler, above 0 warmer.
//! example adjust contrast=1.1 saturation=1.3
//! planes together

Pixel adjust(Pixel p, float brightness, float contrast, float saturation, float gamma, float temperature)
{
    if (temperature != 0.0f) {
        const Pixel rgb = to_rgb(p);
        p = from_rgb(rgba(rgb.r * (1.0f + 0.3f * temperature), rgb.g, rgb.b * (1.0f - 0.3f * temperature), p.a));
    }

    // FFmpeg's eq filter, whose values these follow, works on video levels, where black is 16 and white 235.
    const lane before = luma(p);
    lane level = before * (219.0f / 255) + 16.0f / 255;
    level = (level - 0.5f) * contrast + (0.5f + brightness);
    if (gamma != 1.0f)
        level = power(level, 1.0f / gamma);
    const lane after = (unit(level) - 16.0f / 255) * (255.0f / 219);

    p = accumulate(from_luma(after - before * saturation, p.a), rgba(p.r, p.g, p.b, 0.0f), saturation);
    // Planes hold colours a little beyond RGB, which players clip. Further out they would change their hue.
    return saturation > 1.5f || temperature != 0.0f ? clamped(p) : p;
}
