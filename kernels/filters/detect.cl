//! Finds what moves in front of a fixed camera, and leaves the picture as it is.
//! It learns the background, and how much each place varies, on a small copy of the luma.
//! Noise, flicker, clouds and lights that are switched do not count.
//! param zone float[] "" [0, 1] Only motion within this polygon counts: x,y of three or more corners, as fractions of the width and height. Give it again for each further polygon.
//! param ignore float[] "" [0, 1] A polygon that is not looked at, such as a burned-in clock or a tree. Give it again for each further one.
//! param sensitivity float 0.5 [0, 1] At 0.5, a still place must change by 4% of white. Each 0.25 more halves that.
//! param least_size float 0.001 [0, 1] Something smaller than this share of the picture does not count.
//! param settle float 4 [0.1, 3600] Seconds after which something that stays in its place becomes background.
//! param show picture|mask|boxes picture The picture as it is, white on black for what moves, or the picture with the boxes.
//! param color colour red Of the boxes.
//! result motion float The share of the picture that moves. 0 when nothing counts.
//! result boxes box[32] Around each moving thing, the largest first.
//! example detect ignore=0,0,0.4,0,0.4,0.1,0,0.1 show=boxes
//! host detect
//! expects fields
//! keeps grey
//! state current float[plane_length]
//! state background float[plane_length]
//! state distance float[plane_length] Of `current` from `background` under the present light.
//! state deviation float[plane_length] The mean of that over time.
//! state moving float[plane_length] 1 or 0.
//! state age float[plane_length] For how many seconds it has been moving.
//! state signs int[plane_length]
//! state cells int[cell_length]
//! state verdicts float[cell_length]
//! state runs int2[cell_length]
//! state brightness int[4] The sums of `current` and of `background` where nothing moved, and where they are also alike.
//! state tiles int[tile_length] The first two for each tile of 16x16, in two rows for each row of tiles.
//! state tile_gains float[tile_length]
//! state moving_count int
//! state stray_count int Of the pixels that differ, but have too few such neighbours to be moving.
//! state usual float2 The recent means of the gain's change and of `stray_count`.
//! state frames_seen int
//! state last_gain float
//! pass shrink
//! pass follow_light
//! pass compare
//! pass group
//! pass join
//! pass show_mask
//! pass show_boxes
#include "hdr.h"
#include "small_copy.h"

// `shrink` makes the small copy, and `follow_light` finds how much brighter than the background each tile is.
// `compare` finds the pixels that differ from the background even so. `group` keeps those that have such neighbours,
// and counts them in cells of 4x4. `join` joins cells into regions, and judges each: something in front of the
// background brings edges of its own, whereas light changes the levels and keeps the edges.
// The next frame's `shrink` then updates the background by that verdict.
//
// The host gives `factor`, by which the copy is smaller; `pitch`, `cell_pitch` and `tile_pitch`, the lengths of rows
// with their padding; and `watched`, one of these for each pixel of the copy:
enum { ignored, outside_zones, within_zones };

enum { differs = 1, new_edge = 1 << 8, same_edge = 1 << 16 }; // The bits of `signs`.
enum { still, background_change, too_small, counts };         // The verdicts.
enum { most_boxes = 32, frames_to_learn = 4 };

// Levels run from 16 for black to 271, so that ratios stay tame in the dark.
#define BLACK 16.0f
#define WHITE 271.0f

#define CLAMP(index, last) ((index) < 0 ? 0 : (index) < (last) ? (index) : (last))

// A plane has two rows of zeros above and below, and 16 columns on the left.
INLINE int place_in_plane(int x, int y, int pitch) { return (y + 2) * pitch + 16 + x; }

// A picture that is small already has its noise averaged all the same.
INLINE lane smoothed(Luma source, Place at)
{
    lane sum = 0.0f;
    UNROLL for (int y = -1; y <= 1; y++)
        UNROLL for (int x = -1; x <= 1; x++)
            sum += (x ? 0.25f : 0.5f) * (y ? 0.25f : 0.5f) * load_luma(source, at.x + x, at.y + y);
    return sum;
}

INLINE lane threshold_for(lane deviation) { return 10.0f + 4.0f * deviation; }

// How much brighter than the background the whole picture is. If most of it is much as it was, the rest is left out,
// since that is something new or a light of its own.
INLINE float gain_of(__global const int *brightness)
{
    const int pair = brightness[3] > 0.6f * brightness[1] ? 2 : 0;
    return (brightness[pair] + 1.0f) / (brightness[pair + 1] + 1.0f);
}

// What is white in both may be far brighter than that.
INLINE lane under_light(lane background, lane gain, lane level)
{
    return lesser(level, background) > WHITE - 6.0f ? level : lesser(background * gain, WHITE);
}

INLINE void add_levels(Sum sums, lane_int index, int step, lane_int wanted, lane level, lane background)
{
    add_at(sums, index, wanted ? level + 0.5f : (lane)0.0f);
    add_at(sums, index + step, wanted ? background + 0.5f : (lane)0.0f);
}

void shrink(Luma source, Place at, __global float *current, __global float *background, __global const float *distance,
            __global float *deviation, __global float *age, __global float *moving, __global const float *verdicts,
            Sum brightness, Sum tiles, __global const int *frames_seen, __global const float *last_gain,
            __global const float *watched, int factor, int pitch, int cell_pitch, int tile_pitch, float settle,
            float elapsed, int restart)
{
    const int i = place_in_plane(at.x, at.y, pitch), frames = restart ? 0 : *frames_seen;
    // Two rows of each block are enough, and reading the picture is most of the work.
    const lane mean = factor > 1 ? block_means(source, at, factor, 2) : smoothed(source, at);
    const lane level = BLACK + (WHITE - BLACK) * mean;
    lane learnt = level, spread = 0.0f, seconds = 0.0f, moved = 0.0f;
    if (frames > 0) {
        const lane verdict = pick(verdicts + (at.y >> 2) * cell_pitch + (at.x >> 2), LANE_OFFSETS >> 2);
        const lane before = read_floats(current + i);
        moved = read_floats(moving + i);
        seconds = verdict >= (float)too_small ? (read_floats(age + i) + elapsed) * moved : (lane)0.0f;
        // The tiles' gains are not learnt, since a shadow that goes ahead of something would stay behind it.
        learnt = under_light(read_floats(background + i), *last_gain, before);
        spread = read_floats(deviation + i);

        // The background follows within a third of a second. The deviation takes two, or twenty where something moves.
        const lane quicker = greater(lesser(3.0f * elapsed, 0.5f), 1.0f / frames);
        const lane slower = verdict == (float)counts ? (lane)(0.05f * elapsed) : greater(0.5f * elapsed, 1.0f / frames);
        spread += (lesser(read_floats(distance + i), threshold_for(spread)) - spread) * slower;
        learnt = verdict == (float)background_change || seconds > settle ? before
                 : verdict == (float)still ? learnt + (before - learnt) * quicker : learnt;
    }
    write_floats(current + i, level), write_floats(background + i, learnt);
    write_floats(deviation + i, spread), write_floats(age + i, seconds), write_floats(moving + i, moved);

    const lane_int tells = moved == 0.0f && read_floats(watched + i) != (float)ignored
                        && greater(level, learnt) < WHITE - 6.0f;
    const lane ratio = greater(level, learnt) / lesser(level, learnt);
    add_levels(brightness, 0, 1, tells, level, learnt);
    add_levels(brightness, 2, 1, tells && ratio < 1.05f, level, learnt);
    if (at.y % 4 == 1)
        add_levels(tiles, 2 * (at.y >> 4) * tile_pitch + (columns(at) >> 4), tile_pitch, tells && ratio < 1.5f,
                   level, learnt);
}

// A tile's gain, beyond the whole picture's, follows a cloud or flicker. It may not jump: a light that is switched
// must leave one region, which `join` can judge as a whole.
void follow_light(Place at, __global const int *brightness, __global int *tiles, __global float *tile_gains,
                  __global const int *frames_seen, int tile_pitch, float elapsed, int restart)
{
    __global int *sums = tiles + 2 * at.y * tile_pitch + at.x;
    __global float *own = tile_gains + at.y * tile_pitch + at.x;
    const float prior = 400.0f, reach = elapsed < 0.1f ? 0.04f + elapsed : 0.14f; // With few pixels that tell, it is 1.
    const lane gain = (to_lane(read_ints(sums)) / gain_of(brightness) + prior)
                    / (to_lane(read_ints(sums + tile_pitch)) + prior);
    const lane before = restart || *frames_seen == 0 ? gain : read_floats(own);
    write_floats(own, lesser(greater(gain, before - reach), before + reach));
    write_ints(sums, 0), write_ints(sums + tile_pitch, 0);
}

// Interpolates between the tiles' centres.
INLINE lane tile_gain_at(Place at, __global const float *tile_gains, int tile_pitch)
{
    const int last_row = (at.height - 1) >> 4, last_column = (at.width - 1) >> 4;
    const int row = CLAMP((at.y - 8) >> 4, last_row), first = CLAMP((at.x - 8) >> 4, last_column);
    const lane x = greater(to_lane(columns(at)) - 7.5f, 0.0f) / 16;
    const lane_int left = bound(to_int(x), first, last_column), right = bound(left + 1, 0, last_column);
    lane rows[2];
    UNROLL for (int n = 0; n < 2; n++) {
        __global const float *gains = tile_gains + CLAMP(row + n, last_row) * tile_pitch + first;
        const lane start = pick(gains, left - first);
        rows[n] = start + (pick(gains, right - first) - start) * (x - to_lane(left));
    }
    return rows[0] + (rows[1] - rows[0]) * unit((at.y - 7.5f) / 16 - row);
}

// How far `slope` lies outside the range from 0 to `old_slope`. Light can weaken an edge, but not make a new one.
INLINE lane new_slope(lane slope, lane old_slope)
{
    return greater(slope - greater(old_slope, 0.0f), lesser(old_slope, 0.0f) - slope);
}

void compare(Place at, __global const float *current, __global const float *background, __global const float *deviation,
             __global const float *moving, __global const int *brightness, __global const float *tile_gains,
             __global float *distance, __global int *signs, __global const float *watched, int pitch, int tile_pitch,
             float tolerance)
{
    const int i = place_in_plane(at.x, at.y, pitch);
#define AROUND(plane) {read_floats(plane + i - 1), read_floats(plane + i + 1), read_floats(plane + i - pitch), \
                       read_floats(plane + i + pitch)}
    const lane now[4] = AROUND(current), old[4] = AROUND(background);
    const lane level = read_floats(current + i), threshold = tolerance * threshold_for(read_floats(deviation + i));
    const lane known = read_floats(background + i), moved = read_floats(moving + i);
    const float whole = gain_of(brightness);
    const lane by_whole = under_light(known, whole, level);
    const lane by_tiles = under_light(known, whole * tile_gain_at(at, tile_gains, tile_pitch), level);
    const lane apart = lesser(magnitude(level - by_whole), magnitude(level - by_tiles));
    write_floats(distance + i, apart);
    const lane_int differing = apart > threshold * (1.0f - 0.3f * moved);

    // More light makes the background's edges steeper.
    const lane gain = greater((now[0] + now[1] + now[2] + now[3]) / (old[0] + old[1] + old[2] + old[3] + 1.0f), 1.0f);
    const lane x = now[1] - now[0], y = now[3] - now[2];
    const lane old_x = (old[1] - old[0]) * gain, old_y = (old[3] - old[2]) * gain;
    const lane_int is_new = greater(new_slope(x, old_x), new_slope(y, old_y)) > threshold;
    // An edge is the same if it is clear, still there, and within 27 degrees of its old direction.
    const lane square = x * x + y * y, old_square = old_x * old_x + old_y * old_y, dot = x * old_x + y * old_y;
    const lane_int is_same = old_square > 0.25f * threshold * threshold && 8.0f * square > old_square && dot > 0.0f
                          && dot * dot > 0.8f * square * old_square;

    const lane_int none = 0, inner = columns(at) > 0 && columns(at) < at.width - 1 && (lane_int)at.y > 0
                                  && (lane_int)at.y < at.height - 1;
    const lane_int edge = is_new ? none + new_edge : is_same ? none + same_edge : none;
    const lane_int found = (differing ? none + differs : none) + (inner ? edge : none);
    write_ints(signs + i, read_floats(watched + i) != (float)ignored ? found : none);
}

// A cell's low 16 bits mark its pixels that move within the zones, row after row. Above them are three counts of five
// bits: of all its moving pixels, and of those among them with a new edge and with the same edge.
enum { moving_shift = 16, new_edge_shift = 21, same_edge_shift = 26 };

INLINE lane_int sums_of_four(const lane_int *parts)
{
    const lane_int left = PAIR_SUMS(lane_int, parts[0], parts[1]), right = PAIR_SUMS(lane_int, parts[2], parts[3]);
    return PAIR_SUMS(lane_int, left, right);
}

void group(Place at, __global const int *signs, __global float *moving, __global int *cells, __global float *verdicts,
           Sum moving_count, Sum stray_count, __global const int *frames_seen, __global const float *watched, int pitch,
           int cell_pitch, int restart)
{
    // A pixel moves if 12 of the 25 around it differ. None does while the background is being learnt.
    const int least = restart || *frames_seen < frames_to_learn ? 26 : 12;
    lane_int parts[4], strays[4];
    UNROLL for (int part = 0; part < 4; part++) {
        const int x = 4 * at.x + part * LANES, first = place_in_plane(x, 4 * at.y, pitch);
        lane_int rows[8];
        UNROLL for (int row = 0; row < 8; row++) {
            __global const int *run = signs + first + (row - 2) * pitch;
            rows[row] = read_ints(run - 2) + read_ints(run - 1) + read_ints(run) + read_ints(run + 1)
                      + read_ints(run + 2);
        }
        parts[part] = strays[part] = 0;
        UNROLL for (int row = 0; row < 4; row++) {
            const int i = first + row * pitch;
            const lane_int around = rows[row] + rows[row + 1] + rows[row + 2] + rows[row + 3] + rows[row + 4];
            const lane_int own = read_ints(signs + i), none = 0;
            const lane zone = read_floats(watched + i);
            const lane_int moves = (around & 255) >= least && zone != (float)ignored;
            const lane_int bit = zone == (float)within_zones ? (none + 1) << (4 * row + ((x + LANE_OFFSETS) & 3)) : none;
            const lane_int counted = 1 << moving_shift | (own >> 8 & 1) << new_edge_shift
                                   | (own >> 16) << same_edge_shift;
            parts[part] += moves ? bit | counted : none;
            strays[part] += moves ? none : own & differs;
            write_floats(moving + i, moves ? (lane)1.0f : (lane)0.0f);
        }
    }
    const lane_int cell = sums_of_four(parts);
    write_ints(cells + at.y * cell_pitch + at.x, cell);
    write_floats(verdicts + at.y * cell_pitch + at.x, (float)still);
    add_to(moving_count, to_lane(cell >> moving_shift & 31));
    add_to(stray_count, to_lane(sums_of_four(strays)));
}

typedef struct {
    int run_count, moving_pixels, new_edges, same_edges;
    int pixels_in_zones, left, top, right, bottom;
} Region;

INLINE int highest_bit(int word) { return 31 - clz(word); }

// Adds a cell whose first pixel is at x, y.
INLINE void add_cell(Region *region, int cell, int x, int y)
{
    region->moving_pixels += cell >> moving_shift & 31;
    region->new_edges += cell >> new_edge_shift & 31;
    region->same_edges += cell >> same_edge_shift & 31;
    const int marks = cell & 0xffff, marked_columns = (marks | marks >> 4 | marks >> 8 | marks >> 12) & 15;
    if (!marks)
        return;
    region->pixels_in_zones += popcount(marks);
    region->left = min(region->left, x + highest_bit(marked_columns & -marked_columns));
    region->right = max(region->right, x + highest_bit(marked_columns) + 1);
    region->top = min(region->top, y + highest_bit(marks & -marks) / 4);
    region->bottom = max(region->bottom, y + highest_bit(marks) / 4 + 1);
}

// Cells that move and lie side by side make a run. This adds the run that has the cell x, y to a region, lists it in
// `runs` by its first cell and its length, and gives it a verdict for now. It returns the column after the run.
INLINE int add_run(Region *region, int x, int y, __global const int *cells, __global float *verdicts,
                   __global int2 *runs, int cell_pitch)
{
    const int row = y * cell_pitch;
    while (x > 0 && cells[row + x - 1])
        x--;
    int end = x;
    for (; end < cell_pitch && cells[row + end]; end++) {
        add_cell(region, cells[row + end], 4 * end, 4 * y);
        verdicts[row + end] = too_small;
    }
    runs[region->run_count++] = (int2)(row + x, end - x);
    return end;
}

// Lists in `runs` all that is joined to the first cell, also by a corner.
INLINE Region find_region(int first, __global const int *cells, __global float *verdicts, __global int2 *runs,
                          int cell_pitch, int cell_rows)
{
    Region region = {0, 0, 0, 0, 0, INT_MAX, INT_MAX, 0, 0};
    add_run(&region, first % cell_pitch, first / cell_pitch, cells, verdicts, runs, cell_pitch);
    for (int n = 0; n < region.run_count; n++) {
        const int2 run = runs[n];
        const int x = run.x % cell_pitch, y = run.x / cell_pitch, end = min(x + run.y + 1, cell_pitch);
        for (int row = y > 0 ? y - 1 : 1; row <= y + 1 && row < cell_rows; row += 2) {
            bool in_known_run = false; // Then the next cell needs no look at its verdict.
            for (int column = max(x - 1, 0); column < end; column++) {
                const int other = row * cell_pitch + column;
                const bool moves = cells[other] != 0;
                if (moves && !in_known_run && verdicts[other] == still)
                    column = add_run(&region, column, row, cells, verdicts, runs, cell_pitch) - 1;
                in_known_run = moves;
            }
        }
    }
    return region;
}

// `new_strays` are many when the whole picture is disturbed, as by a coarse keyframe. Some then lie together by chance.
INLINE int verdict_on(Region region, float area, float least_size, float new_strays)
{
    if (region.moving_pixels < new_strays)
        return background_change;
    // An outline alone has several times as many pixels as the root of its area.
    const bool has_outline = (float)region.new_edges * region.new_edges >= region.moving_pixels;
    if (!has_outline || region.same_edges > region.new_edges || region.moving_pixels > 0.6f * area)
        return background_change;
    return region.pixels_in_zones > 0 && region.pixels_in_zones >= least_size * area ? counts : too_small;
}

INLINE void insert_by_size(__global float4 *boxes, float4 box)
{
    for (int n = 0; n < most_boxes && box.z > 0.0f; n++) {
        const float4 other = boxes[n];
        if (box.z * box.w > other.z * other.w)
            boxes[n] = box, box = other;
    }
}

// It runs once.
void join(Place at, __global const int *cells, __global float *verdicts, __global int2 *runs, __global int *brightness,
          __global int *moving_count, __global int *stray_count, __global float2 *usual, __global int *frames_seen,
          __global float *last_gain, __global float *motion, __global float4 *boxes, int2 small_size, int input_width,
          int input_height, int factor, int cell_pitch, float least_size, int restart)
{
    const float gain = gain_of(brightness);
    const float2 unrest = (float2)((gain > 1.0f ? gain : 1.0f / gain) - 1.0f, *stray_count);
    const float2 excess = unrest - 3.0f * *usual;
    *usual += 0.1f * (unrest - *usual);
    // When the whole light is switched, details come out of black or white, and the background is learnt again.
    const bool starts_again = excess.x > 0.15f, has_work = *moving_count > 0 && !starts_again;
    *frames_seen = starts_again ? 0 : restart ? 1 : min(*frames_seen + 1, 1 << 20);
    *last_gain = gain;
    brightness[0] = brightness[1] = brightness[2] = brightness[3] = *moving_count = *stray_count = 0;

    const int cell_rows = (small_size.y + 3) / 4;
    const float area = small_size.x * small_size.y;
    const float2 scale = (float)factor / (float2)(input_width, input_height);
    for (int first = 0; has_work && first < cell_rows * cell_pitch; first++) {
        if (!cells[first] || verdicts[first] != still)
            continue;
        const Region region = find_region(first, cells, verdicts, runs, cell_pitch, cell_rows);
        const int verdict = verdict_on(region, area, least_size, excess.y);
        for (int n = 0; n < region.run_count; n++) {
            const int2 run = runs[n];
            for (int cell = run.x; cell < run.x + run.y; cell++)
                verdicts[cell] = verdict;
        }
        if (verdict != counts)
            continue;
        *motion += region.pixels_in_zones / area;
        const float2 start = (float2)(region.left, region.top) * scale;
        insert_by_size(boxes, (float4)(start, fmin((float2)(region.right, region.bottom) * scale, 1.0f) - start));
    }
}

Pixel show_mask(Pixel p, Place at, __global const int *cells, __global const float *verdicts, int factor,
                int cell_pitch)
{
    const int shift = highest_bit(factor), y = at.y >> shift;
    const lane_int x = bound(columns(at), 0, at.width - 1) >> shift, i = (y >> 2) * cell_pitch + (x >> 2);
    const lane_int marks = pm_reinterpret(gather((__global const uint *)cells, i), int);
    const lane marked = to_lane((marks >> (4 * (y & 3) + (x & 3))) & 1);
    const lane value = gather_float(verdicts, i) == (float)counts ? marked : (lane)0.0f;
    return rgba(value, value, value, p.a);
}

Pixel show_boxes(Pixel p, Place at, __global const float4 *boxes, float4 color, int hdr_transfer)
{
    const float thickness = 1 + at.height / 360, y = at.y + 0.5f;
    const lane x = to_lane(columns(at)) + 0.5f;
    lane drawn = 0.0f;
    for (int n = 0; n < most_boxes && boxes[n].z > 0.0f; n++) {
        const float4 box = boxes[n] * (float4)(at.width, at.height, at.width, at.height);
        const lane depth = lesser(lesser(x - box.x, box.x + box.z - x), lesser(y - box.y, box.y + box.w - y));
        drawn = depth > 0.0f && depth < thickness ? (lane)color.w : drawn;
    }
    const Pixel ink = graphics_in(hdr_transfer, plain(color));
    return blend(p, rgba(ink.r, ink.g, ink.b, p.a), drawn);
}
