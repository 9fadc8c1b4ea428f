// Atomic operations on 32-bit integers, for the code that the vectoriser writes. Offsets count bytes.

// pm_atomic_NAME goes lane by lane, and gives what each lane found.
// pm_reduced_NAME is for lanes that share an address and want no result. It combines their operands first, and leaves
// the word alone if they would not change it, since threads that write one cache line must take turns.
#define PM_ATOMIC(name, function, type, neutral, combined) \
    static __attribute__((noinline)) uint16 pm_atomic_##name(pm_Memory base, uint16 offsets, uint16 operands, uint16 mask) \
    { \
        PM_ROLLED for (int i = 0; i < LANES; i++) \
            if (mask[i]) \
                operands[i] = function((volatile __global type *)(base + (int)offsets[i]), (type)operands[i]); \
        return operands; \
    } \
    INLINE type##16 pm_combined_##name(type##16 a, type##16 b) { return combined; } \
    INLINE type pm_total_##name(uint16 operands, uint16 mask) \
    { \
        type##16 all = as_int16(mask) ? as_##type##16(operands) : (type##16)(neutral); \
        all = pm_combined_##name(all, all.s89abcdef01234567); \
        all = pm_combined_##name(all, all.s45670123cdef89ab); \
        all = pm_combined_##name(all, all.s23016745ab89efcd); \
        return pm_combined_##name(all, all.s1032547698badcfe).s0; \
    } \
    INLINE void pm_reduced_##name(pm_Memory base, int offset, uint16 operands, uint16 mask) \
    { \
        volatile __global type *word = (volatile __global type *)(base + offset); \
        const type total = pm_total_##name(operands, mask), found = *word; \
        if (pm_combined_##name(found, total).s0 != found) \
            function(word, total); \
    }

PM_ATOMIC(add, atomic_add, uint, 0, a + b)
PM_ATOMIC(and, atomic_and, uint, UINT_MAX, a & b)
PM_ATOMIC(or, atomic_or, uint, 0, a | b)
PM_ATOMIC(xor, atomic_xor, uint, 0, a ^ b)
PM_ATOMIC(min, atomic_min, int, INT_MAX, a < b ? a : b)
PM_ATOMIC(max, atomic_max, int, INT_MIN, a > b ? a : b)
PM_ATOMIC(min_unsigned, atomic_min, uint, UINT_MAX, a < b ? a : b)
PM_ATOMIC(max_unsigned, atomic_max, uint, 0, a > b ? a : b)

// For a buffer that a kernel only adds to, such as a histogram. A row of work items collects its sums for the buffer's
// first words in private memory, and adds them to the buffer at its end.
enum { pm_kept_sums = 1024 };

typedef struct {
    pm_Memory base;
    uint kept[pm_kept_sums];
} pm_Sums;

// Whether these are the last pixels of a work item of pass.cl.
#define pm_ends_stretch(at) (at.x + LANES >= at.width || (at.x + LANES) % PM_STRETCH == 0)

static __attribute__((noinline)) void pm_flush_sums(pm_Sums *sums)
{
    PM_ROLLED for (int first = 0; first < pm_kept_sums; first += LANES) {
        const uint16 kept = *(pm_loose_words *)(sums->kept + first), changed = as_uint16(kept != 0);
        if (pm_any_lane(changed))
            pm_atomic_add(sums->base, pm_steps(4 * first, 4), kept, changed);
    }
}

PM_OVERLOADED void pm_add_to_sums(pm_Sums *sums, uint offset, uint16 operands, uint16 mask)
{
    if (offset < 4 * pm_kept_sums)
        sums->kept[offset / 4] += pm_total_add(operands, mask);
    else
        pm_reduced_add(sums->base, offset, operands, mask);
}

PM_OVERLOADED void pm_add_to_sums(pm_Sums *sums, uint16 offsets, uint16 operands, uint16 mask)
{
    const uint16 is_kept = mask & as_uint16(offsets < 4u * pm_kept_sums);
    if (__builtin_expect(pm_any_lane(mask & ~is_kept), 0))
        pm_atomic_add(sums->base, offsets, operands, mask & ~is_kept);
    // Neighbours often fall into one bin, where each addition would wait for the one before it.
    const uint16 bins = as_int16(is_kept) ? offsets / 4u : as_uint16(LANE_OFFSETS), added = operands & is_kept;
    if (pm_all_lanes(as_uint16(bins == bins.s0)))
        sums->kept[bins.s0] += pm_total_add(added, ~0u);
    else
        UNROLL for (int i = 0; i < LANES; i++)
            sums->kept[bins[i]] += added[i];
}
