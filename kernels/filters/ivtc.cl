//! Inverse telecine: gives back the frames of a film that was spread over the fields of video by 3:2 pulldown.
//! The rate becomes four fifths, such as 23.976 from 29.97, at even times.
//! It finds the cadence again after a cut, and deinterlaces fields that have no match.
//! param order auto|top|bottom auto The field that comes first. With auto, it is the top one unless the video says otherwise.
//! example ivtc
//! host ivtc
//! changes timing
//! expects fields
//! keeps grey
//! planes separate
//! result differences float[4] For the host: see FieldDifferences in filter/builtin/ivtc.cpp.
//! pass compare_fields
//! pass whole_field
#include "fields.h"

#ifndef ON_PLANES

// In levels. Noise counts for little, so that it does not hide a small thing that moves.
INLINE lane change_between(lane now, lane before)
{
    const lane levels = 255.0f * magnitude(now - before);
    return greater(levels - 4.0f, levels * (1.0f / 16));
}

// It runs for the rows of the first field, but for the outermost.
void compare_fields(Luma source, Luma previous, Place at, Sum differences, int first_parity)
{
    const int y = 2 * at.y + 2 + first_parity;
    const lane own = load_luma(source, at.x, y);
    const lane above = load_luma(source, at.x, y - 1), below = load_luma(source, at.x, y + 1);
    const lane old_above = load_luma(previous, at.x, y - 1), old_below = load_luma(previous, at.x, y + 1);
    const lane first = change_between(own, load_luma(previous, at.x, y)), second = change_between(below, old_below);

    // Combing is detail that alternates from row to row. It counts as far as something moves there.
    const float share = 1.0f / at.width / at.height;
    const lane weight = (first + 0.5f * (second + change_between(above, old_above))) * (255.0f / 8 * share);
    const lane rows = 6.0f * own + load_luma(source, at.x, y - 2) + load_luma(source, at.x, y + 2);
    add_at(differences, 0, first * first * share);
    add_at(differences, 1, second * second * share);
    add_at(differences, 2, magnitude(rows - 4.0f * (above + below)) * weight);
    add_at(differences, 3, magnitude(rows - 4.0f * (old_above + old_below)) * weight);
}

#endif
