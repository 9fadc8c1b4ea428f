// Masks and integer arithmetic for the code that the vectoriser writes. It follows lanes.cl, with LANES at 16.
// A mask has all bits set in the lanes that are active, and none in the others.

#define PM_OVERLOADED INLINE __attribute__((overloadable))
// The vectoriser has unrolled the loops that are worth it.
#define PM_ROLLED _Pragma("clang loop unroll(disable)")

INLINE uint16 pm_steps(uint first, uint stride) { return first + as_uint16(LANE_OFFSETS) * stride; }

// The compiler cannot find these instructions by itself.
#if defined(__AVX512F__)
INLINE ushort pm_mask_bits(uint16 mask) { return __builtin_ia32_cmpd512_mask(as_int16(mask), (int16)0, 1, 0xffff); }
INLINE bool pm_any_lane(uint16 mask) { return pm_mask_bits(mask) != 0; }
#elif defined(__AVX2__)
INLINE bool pm_any_lane(uint16 mask) { return __builtin_ia32_movmskps256(as_float8(mask.lo | mask.hi)) != 0; }
#else
INLINE bool pm_any_lane(uint16 mask)
{
    const ulong2 bytes = as_ulong2(pm_convert(mask, uchar16));
    return (bytes.x | bytes.y) != 0;
}
#endif

// A mask as a function keeps it across branches. As a vector it would go in and out of AVX-512's mask registers at
// each use. pm_choose is `mask ? yes : no`, which OpenCL compiles as bit operations that often stay so.
// A driver on LLVM 19 gets the vectors, since its compiler can loop for ever when it combines two such registers.
#if defined(__AVX512DQ__) && __clang_major__ != 19
typedef ushort pm_Active;
INLINE pm_Active pm_active_of(uint16 mask) { return pm_mask_bits(mask); }
INLINE uint16 pm_mask_of(pm_Active active) { return as_uint16(__builtin_ia32_cvtmask2d512(active)); }
PM_OVERLOADED float16 pm_choose(uint16 mask, float16 yes, float16 no) { return __builtin_ia32_selectps_512(pm_mask_bits(mask), yes, no); }
PM_OVERLOADED uint16 pm_choose(uint16 mask, uint16 yes, uint16 no)
{
    return as_uint16(__builtin_ia32_selectd_512(pm_mask_bits(mask), as_int16(yes), as_int16(no)));
}
#else
typedef uint16 pm_Active;
INLINE pm_Active pm_active_of(uint16 mask) { return mask; }
INLINE uint16 pm_mask_of(pm_Active active) { return active; }
PM_OVERLOADED float16 pm_choose(uint16 mask, float16 yes, float16 no) { return as_int16(mask) < 0 ? yes : no; }
PM_OVERLOADED uint16 pm_choose(uint16 mask, uint16 yes, uint16 no) { return as_int16(mask) < 0 ? yes : no; }
#endif
#define PM_MASK pm_mask_of(active) // Each function has a variable `active`.
#define pm_choose_wide(mask, yes, no) (pm_convert(as_int16(mask), long16) ? (yes) : (no))

INLINE bool pm_all_lanes(uint16 mask) { return !pm_any_lane(~mask); }
INLINE uint16 pm_lanes_in_range(Place at) { return as_uint16(LANE_OFFSETS < at.width - at.x); }

// CPUs divide integers one lane at a time, and trap on a divisor of zero. The quotient of two doubles is exact enough.
PM_OVERLOADED int16 pm_quotient(int16 a, int16 b)
{
    return pm_convert(pm_convert(a, double16) / pm_convert(b == 0 ? (int16)1 : b, double16), int16);
}

PM_OVERLOADED uint16 pm_quotient(uint16 a, uint16 b)
{
    return pm_convert(pm_convert(a, double16) / pm_convert(b == 0 ? (uint16)1 : b, double16), uint16);
}

// Most 64-bit numbers in a kernel are ids, which fit 32 bits.
PM_OVERLOADED ulong16 pm_quotient(ulong16 a, ulong16 b)
{
    if (pm_any_lane(pm_convert((a | b) > UINT_MAX, uint16)))
        return a / (b == 0 ? (ulong16)1 : b);
    return pm_convert(pm_quotient(pm_convert(a, uint16), pm_convert(b, uint16)), ulong16);
}

PM_OVERLOADED long16 pm_quotient(long16 a, long16 b)
{
    const long16 size = as_long16(pm_quotient(as_ulong16(a < 0 ? -a : a), as_ulong16(b < 0 ? -b : b)));
    return (a ^ b) < 0 ? -size : size;
}

#define pm_modulo(a, b) ((a) - pm_quotient(a, b) * (b))
