//! Takes the shake out of a camera's motion: its shifts, turns and zooms.
//! A pan stays a pan, and things that move in front of the scene are not followed.
//! The picture is enlarged by as much as it takes to show no borders.
//! param ahead int 32 [4, 100] How many frames it looks ahead. More make the motion smoother, and delay a live stream by that much.
//! param zoom float 1.04 [1, 2] The least that the picture is enlarged by.
//! param most_zoom float 1.3 [1, 2] Shake that would need more than this is only lessened.
//! param borders bool false Keep to `zoom`, take out all shake, and show `color` where the picture ends.
//! param color colour black Of the borders.
//! example stabilize ahead=16
//! host stabilize
//! changes timing
//! changes geometry
//! keeps grey
//! planes separate
//! result matches float4[192] For the host: see BlockMatch in filter/builtin/camera_motion.hpp.
//! state small float[plane_length]
//! state fine float[plane_length]
//! state fine_before float[plane_length]
//! state coarse float[plane_length]
//! state coarse_before float[plane_length]
//! state costs float[196608] For each block, those of up to 32x32 shifts.
//! state shifts int2[192] The best that the coarse search has found.
//! pass shrink
//! pass smooth
//! pass shrink_again
//! pass search_coarse
//! pass choose_coarse
//! pass search_fine
//! pass refine
//! pass steady
#include "hdr.h"
#include "warp.h"

// The device finds where each of 192 blocks was in the frame before: first in a coarse copy of the luma, then in one
// that is four times as fine, and then to a fraction of a pixel. From that the host works out the camera's path.
//
// The host gives `factor`, by which the fine copy is smaller than the picture, and the `corners` of the blocks in it.
// Each copy has rows of `pitch` floats, starts at `origin`, and has margins that the searches stay within.

#ifndef ON_PLANES
#include "small_copy.h"

enum { block_side = 16, coarse_side = 12, coarse_shifts = 32, fine_columns = 16, fine_rows = 8 };

void shrink(Luma source, Place at, __global float *small, int factor, int origin, int pitch)
{
    write_floats(small + origin + at.y * pitch + at.x, 255.0f * block_means(source, at, factor, factor));
}

void smooth(Place at, __global const float *small, __global float *fine, __global float *fine_before, int origin,
            int pitch)
{
    const int i = origin + at.y * pitch + at.x;
    lane sum = 0.0f;
    UNROLL for (int y = -1; y <= 1; y++)
        UNROLL for (int x = -1; x <= 1; x++)
            sum += (x ? 0.25f : 0.5f) * (y ? 0.25f : 0.5f) * read_floats(small + i + y * pitch + x);
    write_floats(fine_before + i, read_floats(fine + i));
    write_floats(fine + i, sum);
}

void shrink_again(Place at, __global const float *fine, __global float *coarse, __global float *coarse_before,
                  int origin, int pitch)
{
    lane parts[4];
    UNROLL for (int n = 0; n < 4; n++) {
        parts[n] = 0.0f;
        UNROLL for (int y = 0; y < 4; y++)
            parts[n] += read_floats(fine + origin + (4 * at.y + y) * pitch + 4 * at.x + n * LANES);
    }
    const lane left = PAIR_SUMS(lane, parts[0], parts[1]), right = PAIR_SUMS(lane, parts[2], parts[3]);
    const int i = origin + at.y * pitch + at.x;
    write_floats(coarse_before + i, read_floats(coarse + i));
    write_floats(coarse + i, PAIR_SUMS(lane, left, right) * (1.0f / 16));
}

// The sum of the differences between two squares. Each lane's second square lies one column further right.
INLINE lane difference_of(__global const float *now, __global const float *before, int side, int pitch)
{
    lane sums[4] = {0.0f, 0.0f, 0.0f, 0.0f}; // So that each addition need not wait for the one before.
    for (int y = 0; y < side; y++)
        UNROLL for (int x = 0; x < side; x++)
            sums[x % 4] += magnitude(read_floats(before + y * pitch + x) - now[y * pitch + x]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// The shift with the least cost, counted from the middle of those that were tried.
INLINE int2 best_shift(__global const float *costs, int across, int down)
{
    int best = down / 2 * across + across / 2;
    float least = costs[best];
    for (int i = 0; i < across * down; i++)
        if (costs[i] < least)
            least = costs[i], best = i;
    return (int2)(best % across - across / 2, best / across - down / 2);
}

// In both searches, a pass's columns and rows are the shifts that it tries, for one block after the other.
void search_coarse(Place at, __global const float *coarse, __global const float *coarse_before, __global float *costs,
                   __global const int2 *corners, int origin, int pitch)
{
    const int2 corner = corners[at.y / coarse_shifts] / 4 - (coarse_side - block_side / 4) / 2;
    const int i = origin + corner.y * pitch + corner.x;
    const int shift = (at.y % coarse_shifts - coarse_shifts / 2) * pitch + at.x - coarse_shifts / 2;
    write_floats(costs + at.y * coarse_shifts + at.x,
                 difference_of(coarse + i, coarse_before + i + shift, coarse_side, pitch));
}

void choose_coarse(Place at, __global const float *costs, __global int2 *shifts)
{
    shifts[at.y] = 4 * best_shift(costs + at.y * coarse_shifts * coarse_shifts, coarse_shifts, coarse_shifts);
}

void search_fine(Place at, __global const float *fine, __global const float *fine_before, __global float *costs,
                 __global const int2 *shifts, __global const int2 *corners, int origin, int pitch)
{
    const int2 corner = corners[at.y / fine_rows], guess = shifts[at.y / fine_rows];
    const int i = origin + corner.y * pitch + corner.x;
    const int shift = (guess.y + at.y % fine_rows - fine_rows / 2) * pitch + guess.x + at.x - fine_columns / 2;
    write_floats(costs + at.y * fine_columns + at.x, difference_of(fine + i, fine_before + i + shift, block_side, pitch));
}

INLINE float total_of(lane values)
{
#if LANES == 16
    const float8 eight = values.lo + values.hi;
    const float4 four = eight.lo + eight.hi;
    return (four.x + four.y) + (four.z + four.w);
#else
    return values;
#endif
}

// The sum of a * b over a block, once each has lost its mean. So a change of brightness does not count.
#define COVARIANCE(products, a, b) (total_of(products) - total_of(a) * total_of(b) / (block_side * block_side))

// Lucas and Kanade's method.
void refine(Place at, __global const float *fine, __global const float *fine_before, __global const float *costs,
            __global const int2 *shifts, __global float4 *matches, __global const int2 *corners, int origin, int pitch)
{
    const int2 whole = shifts[at.y] + best_shift(costs + at.y * fine_columns * fine_rows, fine_columns, fine_rows);
    const int first = origin + corners[at.y].y * pitch + corners[at.y].x;
    float4 match = (float4)(whole.x, whole.y, 0.0f, 0.0f);
    for (int round = 0; round < 3; round++) {
        const int left = whole.x - (match.x < whole.x), top = whole.y - (match.y < whole.y);
        const float across = match.x - left, down = match.y - top;
        // x and y are the picture's gradients, and d its difference from the frame before.
        lane x = 0.0f, y = 0.0f, d = 0.0f, xx = 0.0f, xy = 0.0f, yy = 0.0f, xd = 0.0f, yd = 0.0f, dd = 0.0f;
        for (int n = 0; n < block_side * block_side; n += LANES) {
            const int i = first + n / block_side * pitch + n % block_side;
            __global const float *now = fine + i, *before = fine_before + i + top * pitch + left;
            const lane upper = read_floats(before) * (1.0f - across) + read_floats(before + 1) * across;
            const lane lower = read_floats(before + pitch) * (1.0f - across) + read_floats(before + pitch + 1) * across;
            const lane own_d = upper + (lower - upper) * down - read_floats(now);
            const lane own_x = 0.5f * (read_floats(now + 1) - read_floats(now - 1));
            const lane own_y = 0.5f * (read_floats(now + pitch) - read_floats(now - pitch));
            x += own_x, y += own_y, d += own_d;
            xx += own_x * own_x, xy += own_x * own_y, yy += own_y * own_y;
            xd += own_x * own_d, yd += own_y * own_d, dd += own_d * own_d;
        }
        const float a = COVARIANCE(xx, x, x) + 1.0f, b = COVARIANCE(xy, x, y), c = COVARIANCE(yy, y, y) + 1.0f;
        const float u = COVARIANCE(xd, x, d), v = COVARIANCE(yd, y, d), determinant = a * c - b * b;
        match.x = fmin(fmax(match.x - (c * u - b * v) / determinant, whole.x - 1.0f), whole.x + 1.0f);
        match.y = fmin(fmax(match.y - (a * v - b * u) / determinant, whole.y - 1.0f), whole.y + 1.0f);
        match.z = determinant / (a + c);
        match.w = COVARIANCE(dd, d, d) / (block_side * block_side);
    }
    matches[at.y] = match;
}

#endif

// `back` and `offset` take a place in the result to one in the source. Places count from the centre, in fractions of
// the width and height, so that they hold for every plane.
Pixel steady(Picture source, Place at, float4 back, float2 offset, bool borders, float4 color, int hdr_transfer)
{
    const lane x = (to_lane(columns(at)) + 0.5f) * (1.0f / at.width) - 0.5f;
    const float y = (at.y + 0.5f) / at.height - 0.5f;
    const lane column = back.s0 * at.width * x + ((back.s1 * y + offset.x + 0.5f) * at.width - 0.5f);
    const lane row = back.s2 * at.height * x + ((back.s3 * y + offset.y + 0.5f) * at.height - 0.5f);
    const Pixel p = sample(source, column, row);
    if (!borders)
        return p;
    return blend(graphics_in(hdr_transfer, plain(color)), p, inside(source, column, row));
}
