// One direction of a Gaussian blur. `weights` holds those of the centre and of one side.
// Alpha stays the centre's.
INLINE Pixel gaussian(Picture picture, Place at, int dx, int dy, __global const float *weights, int count)
{
    const Pixel centre = load(picture, at.x, at.y);
    Pixel sum = accumulate(rgba(0.0f, 0.0f, 0.0f, 0.0f), centre, weights[0]);
    for (int i = 1; i < count; i++) {
        sum = accumulate(sum, load(picture, at.x - i * dx, at.y - i * dy), weights[i]);
        sum = accumulate(sum, load(picture, at.x + i * dx, at.y + i * dy), weights[i]);
    }
    sum.a = centre.a;
    return sum;
}
