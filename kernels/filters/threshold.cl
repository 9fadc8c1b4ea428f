//! Makes each pixel black or white, by its luma.
//! param level float 0.5 [0, 1] A pixel of this luma or more becomes white.
//! example threshold level=0.4
//! keeps grey
//! planes together

Pixel threshold(Pixel p, float level)
{
    // The margin covers the rounding of the luma, so that white reaches a level of 1.
    const lane value = luma(p) >= level - 1e-6f ? (lane)1.0f : (lane)0.0f;
    return from_luma(value, p.a);
}
