// What a new kernel can start from, beside the built-in filters.

export const templates = {
  "One pixel": `//! Tints the picture.
//! param gain float 1.4 [0, 4] How much to multiply red by.
Pixel tint(Pixel p, float gain)
{
    p.r *= gain;
    return p;
}
`,
  Neighbours: `//! Shows slopes of brightness as a relief.
//! param depth float 2 [0, 10] How steep the relief is.
Pixel relief(Picture source, Place at, float depth)
{
    const lane ahead = luma(load(source, at.x + 1, at.y + 1));
    const lane behind = luma(load(source, at.x - 1, at.y - 1));
    const lane grey = 0.5f + depth * (ahead - behind);
    return rgba(grey, grey, grey, 1.0f);
}
`,
  "Plain OpenCL": `//! Reduces each channel to a few levels.
//! param levels int 4 [2, 64] How many levels to keep.
__kernel void posterise(__read_only image2d_t src,
                        __write_only image2d_t dst, int levels)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 p = read_imagef(src, at);
    p.xyz = round(p.xyz * (levels - 1)) / (levels - 1);
    write_imagef(dst, at, p);
}
`,
};
