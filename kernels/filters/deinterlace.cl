//! Makes whole frames of interlaced video, one for each frame that comes in.
//! Still parts keep all their rows. Where there is motion, the later field is replaced by Weston's
//! three-field interpolation, as in ffmpeg's bwdif.
//! param order auto|top|bottom auto The field that comes first. With auto, progressive video is left alone.
//! example deinterlace order=top
//! host deinterlace
//! expects fields
//! keeps grey
//! planes separate

// One channel around a missing row, from the top down.
typedef struct {
    lane before[5], after[5]; // The missing field just before and after the kept one: rows -4, -2, 0, 2, 4.
    lane kept[4];             // Rows -3, -1, 1, 3.
    lane earlier[2], later[2]; // The kept field in the frames before and after: rows -1, 1.
} Column;

INLINE lane from_rows(const Column *c)
{
    return (5077.0f * (c->kept[1] + c->kept[2]) - 981.0f * (c->kept[0] + c->kept[3])) * (1.0f / 8192);
}

INLINE lane from_fields(const Column *c)
{
    lane woven[5];
    UNROLL for (int i = 0; i < 5; i++)
        woven[i] = 0.5f * (c->before[i] + c->after[i]);
    const lane above = c->kept[1], below = c->kept[2], still = woven[2];

    // Coarse detail comes from this field, and fine detail from its neighbours in time.
    const lane change = magnitude(c->before[2] - c->after[2]);
    const lane coarse = 4309.0f * (above + below) - 213.0f * (c->kept[0] + c->kept[3]);
    const lane fine = 2785.0f * still - 1900.5f * (woven[1] + woven[3]) + 508.0f * (woven[0] + woven[4]);
    const lane guess = magnitude(above - below) > change + 1e-6f ? (coarse + fine) * (1.0f / 8192) : from_rows(c);

    // The result may differ from a plain weave of the fields by as much as the pixel has changed over time, or by as
    // much as the weave would show combing.
    const lane motion = 0.5f * greater(change, greater(
        magnitude(c->earlier[0] - above) + magnitude(c->earlier[1] - below),
        magnitude(c->later[0] - above) + magnitude(c->later[1] - below)));
    const lane up = woven[1] - above, down = woven[3] - below;
    const lane comb = greater(lesser(lesser(still - above, still - below), greater(up, down)),
                              -greater(greater(still - above, still - below), lesser(up, down)));
    const lane leeway = motion > 0.75f / 255 ? greater(motion, comb) : motion;
    return lesser(greater(guess, still - leeway), still + leeway);
}

// Beyond an edge, the nearest row of the same field.
INLINE Pixel field_row(Picture picture, Place at, int offset)
{
    const int y = at.y + offset, last = at.height - 1;
    return load(picture, at.x, y < 0 ? y & 1 : y > last ? last - ((y - last) & 1) : y);
}

Pixel deinterlace(Picture source, Picture previous, Picture next, Place at, int kept_parity, bool no_history)
{
    if ((at.y & 1) == kept_parity)
        return load(source, at.x, at.y);

    Column c[4];
#define take(field, picture, offset) { \
        const Pixel p = field_row(picture, at, offset); \
        c[0].field = p.r, c[1].field = p.g, c[2].field = p.b, c[3].field = p.a; \
    }
    UNROLL for (int i = 0; i < 4; i++)
        take(kept[i], source, 2 * i - 3)
    if (no_history)
        return rgba(from_rows(c), from_rows(c + 1), from_rows(c + 2), from_rows(c + 3));

    UNROLL for (int i = 0; i < 5; i++) {
        take(before[i], previous, 2 * i - 4)
        take(after[i], source, 2 * i - 4)
    }
    UNROLL for (int i = 0; i < 2; i++) {
        take(earlier[i], previous, 2 * i - 1)
        take(later[i], next, 2 * i - 1)
    }
    return rgba(from_fields(c), from_fields(c + 1), from_fields(c + 2), from_fields(c + 3));
}
