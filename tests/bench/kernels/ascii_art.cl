// Integers, a table and a chain of branches: a character of 5x5 dots for each cell, as dense as the cell is bright.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
__constant uint glyphs[7] = {0x1000, 0x10040, 0x51140, 0xe8c62e, 0x1648bc4, 0xeed7ae, 0xafabea};

__kernel void ascii_art(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const int2 corner = at / 12 * 12, dot_at = (at - corner) / 2;
    float4 mean = 0.0f;
    for (int y = 1; y < 12; y += 3)
        for (int x = 1; x < 12; x += 3)
            mean += read_imagef(source, nearest, corner + (int2)(x, y));
    mean /= 16.0f;
    const float brightness = 0.3f * mean.x + 0.6f * mean.y + 0.1f * mean.z;
    int glyph = 0;
    if (brightness > 0.8f)
        glyph = 6;
    else if (brightness > 0.6f)
        glyph = 5;
    else if (brightness > 0.1f)
        glyph = (int)(brightness * 8.0f);
    if (dot_at.x < 5 && dot_at.y < 5 && (glyphs[glyph] >> (dot_at.x + 5 * dot_at.y) & 1))
        write_imagef(result, at, (float4)(sqrt(mean.xyz), 1.0f));
    else
        write_imagef(result, at, (float4)(0.0f, 0.0f, 0.0f, 1.0f));
}
