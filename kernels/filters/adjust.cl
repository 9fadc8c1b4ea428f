//! Changes brightness, contrast, saturation, gamma and colour temperature.
//! The first four have the scales of ffmpeg's eq filter.
//! param brightness float 0 [-1, 1] Added to the luma.
//! param contrast float 1 [-1000, 1000] Stretches the luma around mid-grey.
//! param saturation float 1 [0, 3] 0 is grey.
//! param gamma float 1 [0.1, 10] Above 1 brightens the mid-tones.
//! param temperature float 0 [-1, 1] Below 0 is cooler, above 0 warmer.
//! example adjust contrast=1.1 saturation=1.3

Pixel adjust(Pixel p, float brightness, float contrast, float saturation, float gamma, float temperature)
{
    p.r *= 1.0f + 0.3f * temperature;
    p.b *= 1.0f - 0.3f * temperature;

    // FFmpeg's eq filter, whose values these follow, works on video levels, where black is 16 and white 235.
    const lane before = luma(p);
    lane level = before * (219.0f / 255) + 16.0f / 255;
    level = (level - 0.5f) * contrast + (0.5f + brightness);
    if (gamma != 1.0f)
        level = power(level, 1.0f / gamma);
    const lane after = (unit(level) - 16.0f / 255) * (255.0f / 219);

    const lane shift = after - before * saturation;
    return rgba(p.r * saturation + shift, p.g * saturation + shift, p.b * saturation + shift, p.a);
}
