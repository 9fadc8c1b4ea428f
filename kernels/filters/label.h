#include "hdr.h"
#include "over.h"

// Lays letters that the host has drawn over a pixel.
//
// `label` starts with its first row and the row after its last. Each row then has three words: its first column and
// the column after its last, both multiples of 16, and the index in `label` that its column 0 would have. A pixel is
// one word: red in the low byte, then green, blue and opacity, with the colours multiplied by the opacity.
INLINE Pixel under_label(Pixel p, Place at, __global const int *label, int hdr_transfer)
{
    if (at.y < label[0] || at.y >= label[1])
        return p;
    __global const int *row = label + 2 + 3 * (at.y - label[0]);
    if (at.x < row[0] || at.x >= row[1])
        return p;

    const lane_int word = read_ints(label + (row[2] + at.x));
    const lane opacity = to_lane(word >> 24 & 255), scale = 1.0f / greater(opacity, 1.0f);
    const Pixel top = rgba(to_lane(word & 255) * scale, to_lane(word >> 8 & 255) * scale,
                           to_lane(word >> 16 & 255) * scale, opacity * (1.0f / 255));
    return over(graphics_in(hdr_transfer, top), p);
}
