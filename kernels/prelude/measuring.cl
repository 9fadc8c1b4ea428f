// What the short form has for functions that measure: `Luma` to read, `Sum` to add to, and a state for each pixel.

// A picture's brightness alone. For video it is the frame's own plane, so nothing is converted.
typedef struct {
    const pm_Planes *frame;
    const pm_Layout *layout;
} Luma;

// From 0 for black to 1 for white, for the pixels from column x on. Beyond an edge, it repeats.
INLINE lane load_luma(Luma picture, int x, int y)
{
    const float16 m = picture.frame->matrix;
    return to_lane(pm_load_samples(picture.frame, picture.layout, 0, x, y)) * m.s0 + m.s3;
}

INLINE void pm_copy_luma(Luma from, Luma to, Place at)
{
    pm_store_samples(to.frame, to.layout, 0, at.x, at.y, pm_load_samples(from.frame, from.layout, 0, at.x, at.y));
}

// `to` has 16 bits and the full range.
INLINE void pm_store_luma(Pixel p, Luma to, Place at)
{
    pm_store_samples(to.frame, to.layout, 0, at.x, at.y, to_int(unit(luma(p)) * 65535.0f + 0.5f));
}

typedef union {
    lane_int all;
    int each[LANES];
} pm_Lanes;

// For an array with a float for each pixel, row after row: those of the pixels at `at`.
INLINE lane load_floats(__global const float *array, Place at)
{
    __global const float *first = array + at.y * at.width + at.x;
    if (at.x + LANES <= at.width)
        return read_floats(first);
    return gather_float(first, bound(LANE_OFFSETS, 0, at.width - 1 - at.x));
}

INLINE void store_floats(__global float *array, Place at, lane values)
{
    __global int *first = (__global int *)array + at.y * at.width + at.x;
    const pm_Lanes words = {pm_reinterpret(values, int)};
    if (at.x + LANES <= at.width)
        write_ints(first, words.all);
    else
        for (int i = 0; i < at.width - at.x; i++)
            first[i] = words.each[i];
}

// Work items add up their own part of a sum first, since atomic operations on the whole would wait for each other.
// A sum of a few numbers has a variable for each. A longer one has a table: on a CPU the work item's own, and on a
// GPU its work-group's. Only the longest go straight to the whole. measuring_pass.cl adds the parts up.
#define PM_FEW 8 // As in filter/plan/measuring_pass.cpp.
#define PM_LONGEST_TABLE 1024

#if LANES == 16
#define PM_TABLE_SPACE __private
// Neighbouring pixels often add to the same entry, and each would wait for the one before. So they take turns among
// copies of it, as many as leave the table within the first-level cache.
#define PM_COPIES(length) ((length) <= 256 ? 16 : 4)
#else
#define PM_TABLE_SPACE __local
#define PM_COPIES(length) 1
#endif

// The places in a table that have yet to be counted up by one. A CPU does that twice as fast for many at a time, since
// it then never waits for a place to be worked out.
#define PM_MOST_WAITING 16
typedef struct {
    volatile pm_Lanes *places;
    int count;
} pm_Waiting;

typedef struct {
    int length, holds_floats; // Literals, so that each pass keeps the code for one case.
    __global int *whole;
    PM_TABLE_SPACE int *table;
    pm_Waiting *waiting;
    lane_int *few; // The bits of floats, if it holds those.
    lane_int inside; // Whether each lane is within the picture.
} Sum;

INLINE lane_int pm_add(Sum sum, lane_int a, lane_int b)
{
    return sum.holds_floats ? pm_reinterpret(pm_reinterpret(a, float) + pm_reinterpret(b, float), int) : a + b;
}

INLINE void pm_count_waiting(Sum sum)
{
    for (int n = 0; n < sum.waiting->count; n++)
        UNROLL for (int i = 0; i < LANES; i++)
            sum.table[(uint)sum.waiting->places[n].each[i]]++;
    sum.waiting->count = 0;
}

INLINE void pm_add_to_table(Sum sum, lane_int entry, lane_int amount)
{
#if LANES == 16
    // Loads from memory are quicker than taking lanes out of a register.
    volatile pm_Lanes *places = sum.waiting->places + sum.waiting->count;
    places->all = entry * PM_COPIES(sum.length) + LANE_OFFSETS % PM_COPIES(sum.length);
    if (__builtin_constant_p(amount.s0) && all(amount == 1)) { // The compiler decides this.
        if (++sum.waiting->count == PM_MOST_WAITING)
            pm_count_waiting(sum);
        return;
    }
    const pm_Lanes amounts = {amount};
    UNROLL for (int i = 0; i < LANES; i++)
        sum.table[(uint)places->each[i]] += amounts.each[i];
#else
    atomic_add(sum.table + entry, amount);
#endif
}

// Adds each lane's value to the number at that lane's index. An index beyond the sum adds nothing.
INLINE void add_at(Sum sum, lane_int index, lane value)
{
    const lane_int amount = sum.holds_floats ? pm_reinterpret(value, int) : to_int(value);
    const lane_int counts = sum.inside && index >= 0 && index < sum.length;
    if (sum.length <= PM_FEW) {
        UNROLL for (int n = 0; n < PM_FEW; n++)
            if (n < sum.length)
                sum.few[n] = counts && index == n ? pm_add(sum, sum.few[n], amount) : sum.few[n];
    } else if (sum.length <= PM_LONGEST_TABLE) {
        pm_add_to_table(sum, counts ? index : (lane_int)sum.length, amount); // The table has a spare entry.
    } else {
        const pm_Lanes indices = {index}, amounts = {counts ? amount : (lane_int)0};
        for (int i = 0; i < LANES; i++)
            if (amounts.each[i])
                atomic_add(sum.whole + indices.each[i], amounts.each[i]);
    }
}

INLINE void add_to(Sum sum, lane value) { add_at(sum, 0, value); }
