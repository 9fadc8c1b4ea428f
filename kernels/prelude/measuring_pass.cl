// The kernel of a pass that measures, in place of pass.cl. It runs PM_SHADE exactly once for each pixel. Beside what
// work_item.cl needs, the planner defines:
//   PM_GROUPS         how many work-groups there are, and PM_LARGEST_GROUP the most items that one has
//   PM_SUMS(X)        X(name, length, holds_floats, whole, parts) for each `Sum`
// On a CPU, a group is one work item, which takes a band of rows. On a GPU, work items take pixels from all over.
//
// Each group adds its integers to the whole. A sum of floats depends on their order, so each group leaves those in
// `parts`, and the kernel pm_total then adds them in one order.

#if LANES == 16
#define PM_ITEM 0
#define PM_ITEMS 1
#define PM_GROUP pm_id.y
#define PM_LANES_IN_GROUP LANES
#define PM_BARRIER
#define PM_EACH_ROW for (at.y = at.height * PM_GROUP / PM_GROUPS; at.y < at.height * (PM_GROUP + 1) / PM_GROUPS; at.y++)
#define PM_EACH_COLUMN for (at.x = 0; at.x < at.width; at.x += LANES)
#else
#define PM_ITEM ((int)(get_local_id(1) * get_local_size(0) + get_local_id(0)))
#define PM_ITEMS ((int)(get_local_size(0) * get_local_size(1)))
#define PM_GROUP ((int)(get_group_id(1) * get_num_groups(0) + get_group_id(0)))
#define PM_LANES_IN_GROUP PM_LARGEST_GROUP
#define PM_BARRIER barrier(CLK_LOCAL_MEM_FENCE);
#define PM_EACH_ROW for (at.y = pm_id.y; at.y < at.height; at.y += get_global_size(1))
#define PM_EACH_COLUMN for (at.x = pm_id.x; at.x < at.width; at.x += get_global_size(0))
#endif

INLINE bool pm_has_table(Sum sum) { return sum.length > PM_FEW && sum.length <= PM_LONGEST_TABLE; }

INLINE void pm_clear_table(Sum sum, int item, int items)
{
    if (pm_has_table(sum))
        for (int i = item; i < (sum.length + 1) * PM_COPIES(sum.length); i += items)
            sum.table[i] = 0;
}

// Each row is added up by itself first, since a float loses digits when it is added to a much larger one.
INLINE void pm_end_row(Sum sum, lane_int *rows)
{
    pm_count_waiting(sum);
    UNROLL for (int n = 0; n < PM_FEW; n++)
        rows[n] = pm_add(sum, rows[n], sum.few[n]), sum.few[n] = 0;
}

// A sum of a few numbers uses its table only now, to gather the group's lanes.
INLINE void pm_share_few(Sum sum, const lane_int *rows, int item)
{
    UNROLL for (int n = 0; n < PM_FEW; n++) {
        const pm_Lanes lanes = {rows[n]};
        if (sum.length <= PM_FEW && n < sum.length)
            for (int i = 0; i < LANES; i++)
                sum.table[n * PM_LANES_IN_GROUP + item + i] = lanes.each[i];
    }
}

INLINE void pm_end_group(Sum sum, __global float *parts, int item, int items)
{
    const int step = sum.length <= PM_FEW ? PM_LANES_IN_GROUP : PM_COPIES(sum.length);
    const int count = sum.length <= PM_FEW ? items * LANES : PM_COPIES(sum.length);
    for (int n = item; n < sum.length && sum.length <= PM_LONGEST_TABLE; n += items) {
        int integers = 0;
        float floats = 0.0f;
        for (int i = 0; i < count; i++)
            integers += sum.table[n * step + i], floats += as_float(sum.table[n * step + i]);
        if (sum.holds_floats)
            parts[n] = floats;
        else if (integers)
            atomic_add(sum.whole + n, integers);
    }
}

#define PM_DECLARE(name, length, holds_floats, whole, parts) \
    PM_TABLE_SPACE int name##_table[length <= PM_FEW             ? length * PM_LANES_IN_GROUP \
                                    : length <= PM_LONGEST_TABLE ? (length + 1) * PM_COPIES(length) \
                                                                 : 1]; \
    lane_int name##_few[PM_FEW] = {0}, name##_rows[PM_FEW] = {0}; \
    pm_Lanes name##_places[PM_MOST_WAITING]; \
    pm_Waiting name##_waiting = {name##_places, 0}; \
    Sum name = {length, holds_floats, whole, name##_table, &name##_waiting, name##_few}; \
    pm_clear_table(name, PM_ITEM, PM_ITEMS);
#define PM_BEGIN_PIXELS(name, length, holds_floats, whole, parts) name.inside = columns(at) < at.width;
#define PM_END_ROW(name, length, holds_floats, whole, parts) pm_end_row(name, name##_rows);
#define PM_SHARE_FEW(name, length, holds_floats, whole, parts) pm_share_few(name, name##_rows, PM_ITEM);
#define PM_END_GROUP(name, length, holds_floats, whole, parts) \
    pm_end_group(name, (__global float *)parts + PM_GROUP * length, PM_ITEM, PM_ITEMS);

PM_WORK_ITEM
{
    PM_SETUP
    PM_SUMS(PM_DECLARE)
    PM_BARRIER
    Place at = {0, 0, pm_size.x, pm_size.y};
    PM_EACH_ROW {
        PM_EACH_COLUMN {
            Pixel p;
            PM_SUMS(PM_BEGIN_PIXELS)
            PM_SHADE
        }
        PM_SUMS(PM_END_ROW)
    }
    PM_SUMS(PM_SHARE_FEW)
    PM_BARRIER
    PM_SUMS(PM_END_GROUP)
}

#define PM_TOTAL(name, length, holds_floats, whole, parts) \
    for (int n = 0; n < length && holds_floats; n++) { \
        float total = 0.0f; \
        for (int group = 0; group < PM_GROUPS; group++) \
            total += ((__global const float *)parts)[group * length + n]; \
        ((__global float *)whole)[n] += total; \
    }

__kernel void pm_total(PM_ARGUMENTS) { PM_SUMS(PM_TOTAL) }
