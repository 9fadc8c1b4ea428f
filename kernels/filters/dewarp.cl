//! Turns a fisheye picture into a flat view in any direction, or into a panorama.
//! param view flat|panorama flat A flat view keeps straight lines straight.
//! param mount wall|ceiling|floor wall Where the camera is. From a ceiling the view starts 45 degrees down, and from a floor 45 up.
//! param yaw float 0 [-360, 360] Degrees to the right.
//! param pitch float 0 [-180, 180] Degrees up.
//! param roll float 0 [-180, 180] Turns the view clockwise, in degrees.
//! param fov float 0 [0, 360] Degrees across the result. 0 is 90 for a flat view, and all there is for a panorama.
//! param width int 0 [0, 16384] Of the result. 0 keeps the picture's.
//! param height int 0 [0, 16384] Of the result. 0 keeps the shape, or gives a panorama all round 90 degrees.
//! param lens_fov float 180 [10, 360] Degrees across the image circle.
//! param circle float 1 [0.1, 5] The circle's diameter, as a fraction of the picture's shorter side.
//! param centre float2 0.5,0.5 [0, 1] The circle's centre, as fractions of the width and height.
//! param distortion float 0 [-0.08, 0.3] k in radius = a + k a^3 at an angle a: 0 is equidistant, -0.04 equisolid, 0.11 stereographic.
//! example dewarp yaw=30 pitch=-10 fov=80
//! host dewarp
//! keeps grey
//! changes geometry
//! planes separate
#include "warp.h"

// The angle between the z axis and a direction that lies `aside` from that axis. Accurate to 0.00001.
INLINE lane angle_from_axis(lane aside, lane z)
{
    const lane along = magnitude(z);
    const lane t = lesser(aside, along) / greater(aside, along), s = t * t;
    lane angle = t * (0.99997726f + s * (-0.33262347f + s * (0.19354346f + s * (-0.11643287f
               + s * (0.05265332f - s * 0.01172120f)))));
    angle = aside > along ? M_PI_2_F - angle : angle;
    return z < 0.0f ? M_PI_F - angle : angle;
}

// In the view, x runs right, y down and z ahead. For both kinds of view the direction of a pixel is
// (column_x * row.x, row.y, column_z * row.x), from the host's tables. The matrix `m` turns it to the lens.
Pixel dewarp(Picture source, Place at, __global const float *column_x, __global const float *column_z,
             __global const float2 *rows, __global const float *m, float2 middle, float2 pixels_per_radian,
             float widest, float distortion)
{
    const float2 row = rows[at.y];
    const lane right = read_floats(column_x + at.x) * row.x, ahead = read_floats(column_z + at.x) * row.x;
    const lane x = m[0] * right + m[1] * row.y + m[2] * ahead;
    const lane y = m[3] * right + m[4] * row.y + m[5] * ahead;
    const lane z = m[6] * right + m[7] * row.y + m[8] * ahead;

    const lane aside = sqrt(x * x + y * y + 1e-20f);
    const lane angle = angle_from_axis(aside, z);
    const lane radius = angle * (1.0f + distortion * angle * angle) / aside;
    const lane column = middle.x + x * radius * pixels_per_radian.x, line = middle.y + y * radius * pixels_per_radian.y;

    const lane in_circle = unit((widest - angle) * pixels_per_radian.y + 0.5f);
    return blend(plain((float4)(0, 0, 0, 1)), sample(source, column, line), in_circle * inside(source, column, line));
}
