// Makes a whole frame of one field, for deinterlace and ivtc.
//
// Each missing pixel is a blend of three guesses: the same place in the fields before and after, which is exact where
// nothing moves; the rows above and below, along the edge that runs through them; and, for slow motion, those rows with
// the fine detail of the other fields. The factors are a least-squares fit to progressive footage.

enum { by_weaving, by_rows, by_motion }; // As in filter/builtin/fields.hpp.

#define LEVEL (1.0f / 255)

// One channel around a missing pixel, from the top down.
typedef struct {
    lane kept[4];              // Rows -3, -1, 1, 3.
    lane left[2], right[2];    // Rows -1, 1 of the columns beside it.
    lane before[3], after[3];  // The missing field just before and after the kept one: rows -2, 0, 2.
    lane earlier[2], later[2]; // The kept field in the frames before and after: rows -1, 1.
} Column;

// How far the outer kept rows lie above the inner ones.
INLINE lane bend_of(const Column *c) { return 0.5f * ((c->kept[0] + c->kept[3]) - (c->kept[1] + c->kept[2])); }

INLINE lane from_rows(const Column *c, bool follows_edges)
{
    const lane upper = c->right[0] - c->left[0], lower = c->right[1] - c->left[1];
    const lane across = 0.25f * (upper + lower), down = 0.5f * (c->kept[2] - c->kept[1]);
    // An edge moves by this many columns from one row to the next. Following it changes the mean of the two rows.
    const lane slope = -across * down / (across * across + 15.0f * LEVEL * LEVEL);
    const lane along = lesser(greater(slope * 0.25f * (lower - upper), -magnitude(down)), magnitude(down));
    return 0.5f * (c->kept[1] + c->kept[2]) - 0.177f * bend_of(c) + (follows_edges ? 0.263f : 0.0f) * along;
}

INLINE lane from_fields(const Column *c, bool follows_edges)
{
    const lane above = c->kept[1], below = c->kept[2], mean = 0.5f * (above + below);
    const lane still = 0.5f * (c->before[1] + c->after[1]), change = c->after[1] - c->before[1];
    const lane detail = 0.25f * ((c->before[0] + c->after[0]) + (c->before[2] + c->after[2])) - still;
    const lane since = magnitude(c->earlier[0] - above) + magnitude(c->earlier[1] - below);
    const lane until = magnitude(c->later[0] - above) + magnitude(c->later[1] - below);

    // From 0 to 1. The more the rows differ, the more change it takes to prefer them.
    const lane motion = magnitude(change) + 0.67f * (since + until);
    const lane texture = 0.67f * magnitude(above - below) + 1.35f * magnitude(detail) + 6.6f * LEVEL;
    const lane moving = motion * motion / (motion * motion + texture * texture);

    // The last term leans to the side in time on which less has changed, as at a cut.
    const lane drift = 0.25f * ((c->earlier[0] + c->earlier[1]) + (c->later[0] + c->later[1])) - mean;
    const lane slow = 2.22f * (mean - still) + 0.332f * bend_of(c) - 1.356f * detail + 0.05f * drift
                    + 0.32f * change * (since - until) / (since + until + 0.05f * LEVEL);
    return still + moving * (slow + moving * (from_rows(c, follows_edges) - still - slow));
}

// Beyond an edge, the nearest row of the same field.
INLINE Pixel field_row(Picture picture, Place at, int across, int down)
{
    const int y = at.y + down, last = at.height - 1;
    return load(picture, at.x + across, y < 0 ? y & 1 : y > last ? last - ((y - last) & 1) : y);
}

// Keeps the rows of `source` that have `kept_parity`. Weaving takes the others from `before`.
Pixel whole_field(Picture source, Picture before, Picture after, Picture earlier, Picture later, Place at,
                  int kept_parity, int method, bool follows_edges)
{
    if ((at.y & 1) == kept_parity)
        return load(source, at.x, at.y);
    if (method == by_weaving)
        return load(before, at.x, at.y);

    Column c[4];
#define take(field, picture, across, down) { \
        const Pixel p = field_row(picture, at, across, down); \
        c[0].field = p.r, c[1].field = p.g, c[2].field = p.b, c[3].field = p.a; \
    }
#define for_each_channel(guess) \
    rgba(guess(c, follows_edges), guess(c + 1, follows_edges), guess(c + 2, follows_edges), guess(c + 3, follows_edges))
    UNROLL for (int i = 0; i < 4; i++)
        take(kept[i], source, 0, 2 * i - 3)
    UNROLL for (int i = 0; i < 2; i++) {
        take(left[i], source, -1, 2 * i - 1)
        take(right[i], source, 1, 2 * i - 1)
    }
    if (method == by_rows)
        return for_each_channel(from_rows);

    UNROLL for (int i = 0; i < 3; i++) {
        take(before[i], before, 0, 2 * i - 2)
        take(after[i], after, 0, 2 * i - 2)
    }
    UNROLL for (int i = 0; i < 2; i++) {
        take(earlier[i], earlier, 0, 2 * i - 1)
        take(later[i], later, 0, 2 * i - 1)
    }
    return for_each_channel(from_fields);
}
