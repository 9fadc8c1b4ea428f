//! Darkens the picture towards its corners, as a lens does: by the fourth power of the angle's cosine.
//! param angle float 36 [0, 90] Degrees between the centre and a corner. More is darker.
//! param centre float2 0.5,0.5 [0, 1] The brightest point, as fractions of the width and height.
//! example vignette angle=45
//! keeps grey
//! planes together

Pixel vignette(Pixel p, Place at, float angle, float2 centre)
{
    const lane dx = to_lane(columns(at)) + (0.5f - centre.x * at.width);
    const float dy = at.y + 0.5f - centre.y * at.height;
    const float corner = angle * (M_PI_F / 180);
    const float per_pixel = 4.0f * corner * corner / ((float)at.width * at.width + (float)at.height * at.height);

    // The cosine's series needs only the squared angle, which saves the square root.
    const lane t = lesser((dx * dx + dy * dy) * per_pixel, M_PI_2_F * M_PI_2_F);
    const lane cosine = 1.0f + t * (-1.0f / 2 + t * (1.0f / 24 + t * (-1.0f / 720 + t * (1.0f / 40320))));
    const lane gain = (cosine * cosine) * (cosine * cosine);
    return rgba(p.r * gain, p.g * gain, p.b * gain, p.a);
}
