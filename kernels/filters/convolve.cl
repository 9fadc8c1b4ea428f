//! Replaces each pixel by a weighted sum of those around it.
//! param weights float[] [-1e6, 1e6] An odd square of up to 63x63, row by row from the top left.
//! param divisor float 0 [-1e6, 1e6] Divides the sum. 0 is the total of the weights, or 1 if that is 0.
//! param bias float 0 [-1, 1] Added to the result.
//! example convolve weights=-2,-1,0,-1,1,1,0,1,2
//! host convolve
//! keeps grey
//! planes separate

// The host gives the weights that are not 0 as `factors`, already divided, and their places as `offsets`.
Pixel convolve(Picture source, Place at, __global const int2 *offsets, __global const float *factors,
               int factors_count, float bias)
{
    Pixel sum = from_luma(bias, 0.0f);
    for (int i = 0; i < factors_count; i++)
        sum = accumulate(sum, load(source, at.x + offsets[i].x, at.y + offsets[i].y), factors[i]);
    return rgba(sum.r, sum.g, sum.b, load(source, at.x, at.y).a);
}
