//! Lays a logo or another video over the video. Its alpha is honoured.
//! param file file A picture, a video, a URL or stream:NAME.
//! param anchor top-left|top|top-right|left|centre|right|bottom-left|bottom|bottom-right top-left Where it sits.
//! param x int 0 [-16384, 16384] Pixels from the anchor's edge inwards, or to the right of the centre.
//! param y int 0 [-16384, 16384] Pixels from the anchor's edge inwards, or below the centre.
//! param scale float 0 [0, 4] Its width, as a fraction of the video's. 0 keeps its own size.
//! param opacity float 1 [0, 1] Multiplies its alpha.
//! param loop bool false Whether a video starts again at its end. Otherwise its last frame stays.
//! example overlay file=logo.png anchor=bottom-right x=20 y=20
//! host overlay
//! planes together
#include "over.h"

// The mean over `step` by `step` pixels around a place, with colours weighted by their alpha.
INLINE Pixel resampled(Picture picture, lane x, float y, float step)
{
    const int taps = (int)ceil(step);
    const float reach = fmax(step, 1.0f), left = -0.5f * reach;
    const lane_int first_x = floor_int(x + left + 0.5f);
    const int first_y = (int)floor(y + left + 0.5f);
    Pixel sum = plain(0.0f);
    for (int row = first_y; row <= first_y + taps; row++) {
        const float height = clamp(0.5f * reach + 0.5f - fabs(row - y), 0.0f, 1.0f);
        for (int i = 0; i <= taps; i++) {
            const Pixel p = fetch(picture, first_x + i, row);
            const lane width = unit(0.5f * reach + 0.5f - magnitude(to_lane(first_x + i) - x));
            sum = accumulate(sum, rgba(p.r, p.g, p.b, 1.0f), p.a * width * height);
        }
    }
    const lane gain = 1.0f / greater(sum.a, 1e-6f);
    return rgba(sum.r * gain, sum.g * gain, sum.b * gain, sum.a / (reach * reach));
}

// `halves` places the picture: 0, 1 or 2 halves of the free space lie to its left and above it. `shift` moves it from
// there, in pixels.
Pixel overlay(Pixel p, Picture file, Place at, int2 halves, int2 shift, float scale, float opacity)
{
    int2 size = size_of(file);
    const int width = scale > 0.0f ? max((int)(scale * at.width + 0.5f), 1) : size.x;
    const float step = (float)size.x / width;
    const bool resized = width != size.x;
    size = (int2)(width, max((int)(size.y / step + 0.5f), 1));

    const int x = at.x - ((at.width - size.x) * halves.x / 2 + shift.x);
    const int y = at.y - ((at.height - size.y) * halves.y / 2 + shift.y);
    if (y < 0 || y >= size.y || x + LANES <= 0 || x >= size.x)
        return p;

    const lane_int column = x + LANE_OFFSETS;
    Pixel top = resized ? resampled(file, (to_lane(column) + 0.5f) * step - 0.5f, (y + 0.5f) * step - 0.5f, step)
                        : load(file, x, y);
    top.a = column >= 0 && column < size.x ? top.a * opacity : (lane)0.0f;
    return over(from_rgb(top), p);
}
