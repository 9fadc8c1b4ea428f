// The lane types. Code over them handles one pixel on a GPU, and 16 neighbours in a row at once on a CPU.
// The planner defines LANES. It is 64 for some built-in filters on planes, which have only one channel to work on.
// Names that start with pm_ are not for filters to use.

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")

#if LANES > 1
typedef float lane __attribute__((ext_vector_type(LANES)));
typedef int lane_int __attribute__((ext_vector_type(LANES)));
typedef uint lane_uint __attribute__((ext_vector_type(LANES)));
// PM_LANE_LIST(0, +) is the numbers of the lanes, and PM_LANE_LIST(LANES - 1, -) the same from the last.
#define PM_FOUR(n, sign) n, n sign 1, n sign 2, n sign 3
#define PM_SIXTEEN(n, sign) PM_FOUR(n, sign), PM_FOUR(n sign 4, sign), PM_FOUR(n sign 8, sign), PM_FOUR(n sign 12, sign)
#if LANES == 16
#define PM_LANE_LIST PM_SIXTEEN
#else
#define PM_LANE_LIST(n, sign) \
    PM_SIXTEEN(n, sign), PM_SIXTEEN(n sign 16, sign), PM_SIXTEEN(n sign 32, sign), PM_SIXTEEN(n sign 48, sign)
#endif
#define LANE_OFFSETS ((lane_int)(PM_LANE_LIST(0, +)))
// A call would pass its vectors through memory, and hide which texel a picture has.
#define PM_BEGIN_FILTERS \
    _Pragma("clang attribute push (__attribute__((always_inline, internal_linkage)), apply_to = function)")
#define PM_END_FILTERS _Pragma("clang attribute pop")
// OpenCL's convert_ functions are library calls that CPU compilers do not reduce to one instruction.
#define pm_convert(value, type) __builtin_convertvector(value, type)
#define pm_reinterpret(value, type) __builtin_astype(value, type __attribute__((ext_vector_type(LANES))))
// Chooses between the call of a filter's function and that of what the vectoriser has made of it.
#define pm_either(scalar, on_lanes) on_lanes
#else
typedef float lane;
typedef int lane_int;
typedef uint lane_uint;
#define LANE_OFFSETS 0
#define PM_BEGIN_FILTERS
#define PM_END_FILTERS
#define pm_convert(value, type) ((type)(value))
#define pm_reinterpret(value, type) as_##type(value)
#define pm_either(scalar, on_lanes) scalar
#endif

// Each channel runs from 0 to 1. Alpha is not premultiplied.
typedef struct {
    lane r, g, b, a;
} Pixel;

// Where the pixels lie that a filter is asked for.
typedef struct {
    int x, y;          // Of the first lane.
    int width, height; // Of the picture being made.
} Place;

INLINE lane to_lane(lane_int value) { return pm_convert(value, lane); }
// Rounds towards zero.
INLINE lane_int to_int(lane value) { return pm_convert(value, lane_int); }

INLINE lane_int floor_int(lane value)
{
    const lane_int cut = to_int(value);
    return to_lane(cut) > value ? cut - 1 : cut;
}

INLINE lane_int columns(Place at) { return at.x + LANE_OFFSETS; }

// One instruction each on a CPU, unlike fmin and fmax. With a NaN, they give their second argument.
INLINE lane lesser(lane a, lane b) { return a < b ? a : b; }
INLINE lane greater(lane a, lane b) { return a > b ? a : b; }
INLINE lane unit(lane value) { return lesser(greater(value, 0.0f), 1.0f); }
INLINE lane magnitude(lane value) { return pm_reinterpret(pm_reinterpret(value, int) & 0x7fffffff, float); }

INLINE lane_int bound(lane_int value, int low, int high)
{
    value = value > low ? value : (lane_int)low;
    return value < high ? value : (lane_int)high;
}

INLINE Pixel rgba(lane r, lane g, lane b, lane a)
{
    const Pixel p = {r, g, b, a};
    return p;
}

// The same colour in every lane.
INLINE Pixel plain(float4 colour) { return rgba(colour.x, colour.y, colour.z, colour.w); }

// `condition ? yes : no`, for each lane. The condition is the result of a comparison.
INLINE Pixel choose(lane_int condition, Pixel yes, Pixel no)
{
    return rgba(condition ? yes.r : no.r, condition ? yes.g : no.g, condition ? yes.b : no.b, condition ? yes.a : no.a);
}

// With the last lane first.
INLINE Pixel reversed(Pixel p)
{
#if LANES > 1
#define pm_backwards(value) __builtin_shufflevector(value, value, PM_LANE_LIST(LANES - 1, -))
    p = rgba(pm_backwards(p.r), pm_backwards(p.g), pm_backwards(p.b), pm_backwards(p.a));
#endif
    return p;
}

INLINE Pixel clamped(Pixel p) { return rgba(unit(p.r), unit(p.g), unit(p.b), unit(p.a)); }

// sum + p * weight
INLINE Pixel accumulate(Pixel sum, Pixel p, lane weight)
{
    return rgba(sum.r + p.r * weight, sum.g + p.g * weight, sum.b + p.b * weight, sum.a + p.a * weight);
}

// `from` at 0, and `to` at 1.
INLINE Pixel blend(Pixel from, Pixel to, lane share)
{
    return accumulate(from, rgba(to.r - from.r, to.g - from.g, to.b - from.b, to.a - from.a), share);
}

// With the weights of BT.709.
INLINE lane luma(Pixel p) { return 0.2126f * p.r + 0.7152f * p.g + 0.0722f * p.b; }

// A filter that can run on planes makes its colours with these three, which plane_pictures.cl then replaces.
INLINE Pixel from_luma(lane value, lane alpha) { return rgba(value, value, value, alpha); }
INLINE Pixel from_rgb(Pixel p) { return p; }
INLINE Pixel to_rgb(Pixel p) { return p; }

// One number for each lane, from `first` on.
INLINE lane_int read_ints(__global const int *first)
{
    typedef lane_int __attribute__((aligned(4))) loose;
    return *(__global const loose *)first;
}

INLINE void write_ints(__global int *first, lane_int values)
{
    typedef lane_int __attribute__((aligned(4))) loose;
    *(__global loose *)first = values;
}

INLINE lane read_floats(__global const float *first)
{
    return pm_reinterpret(read_ints((__global const int *)first), float);
}

// table[index], for each lane.
INLINE lane_uint gather(__global const uint *table, lane_int index)
{
#if LANES > 1
    lane_uint words;
    UNROLL for (int i = 0; i < LANES; i++)
        words[i] = table[index[i]];
    return words;
#else
    return table[index];
#endif
}

INLINE lane gather_float(__global const float *table, lane_int index)
{
    return pm_reinterpret(gather((__global const uint *)table, index), float);
}

#if LANES > 1
// words[index % 16], for each lane. Left to itself, the compiler often does this one lane at a time.
INLINE uint16 pm_permute(uint16 words, int16 index)
{
#if defined(__AVX512F__)
    return as_uint16(__builtin_ia32_permvarsi512(as_int16(words), index));
#elif defined(__AVX2__)
#define pm_permute_by(eight) (int16)(__builtin_ia32_permvarsi256(as_int8(eight), index.lo), \
                                    __builtin_ia32_permvarsi256(as_int8(eight), index.hi))
    return as_uint16(index << 28 < 0 ? pm_permute_by(words.hi) : pm_permute_by(words.lo));
#else
    return __builtin_shufflevector(words, index);
#endif
}
#endif

// table[index] for a table of 16 numbers, which a CPU does in one instruction.
INLINE lane pick(__global const float *table, lane_int index)
{
#if LANES == 16
    return as_float16(pm_permute(as_uint16(read_floats(table)), index));
#else
    return gather_float(table, index);
#endif
}

// The unsigned number in `count` bits of each word, from bit `first` up.
INLINE lane bits(lane_uint words, int first, int count)
{
    return to_lane(pm_reinterpret((words >> first) & ((1u << count) - 1), int));
}

#if LANES == 64
INLINE __attribute__((overloadable)) lane sqrt(lane value)
{
    return (lane)(sqrt(value.lo.lo), sqrt(value.lo.hi), sqrt(value.hi.lo), sqrt(value.hi.hi));
}
#endif

// The library's pow, exp and log take some 30 ms a frame on a CPU. These are right to six digits.

// For positive values.
INLINE lane quick_log2(lane value)
{
    // value = mantissa * 2^exponent, with the mantissa between the square roots of 1/2 and 2.
    const lane_int word = pm_reinterpret(value, int);
    const lane_int exponent = (word - 0x3f3504f3) >> 23;
    const lane mantissa = pm_reinterpret(word - (exponent << 23), float);
    // The series of 2 atanh(s) / ln 2.
    const lane s = (mantissa - 1.0f) / (mantissa + 1.0f);
    const lane s2 = s * s;
    return to_lane(exponent) + s * (2.88539008f + s2 * (0.96179669f + s2 * (0.57707802f + s2 * 0.41219858f)));
}

INLINE lane quick_exp2(lane value)
{
    value = lesser(greater(value, -126.0f), 126.0f);
    const lane_int biased = to_int(value + 127.5f);
    // The series of e^t, for |t| up to ln 2 / 2.
    const lane t = (value - to_lane(biased - 127)) * 0.69314718f;
    const lane high = 1.0f / 6 + t * (1.0f / 24 + t * (1.0f / 120 + t * (1.0f / 720)));
    return (1.0f + t * (1.0f + t * (0.5f + t * high))) * pm_reinterpret(biased << 23, float);
}

// 0 for a base that is not positive.
INLINE lane power(lane base, lane exponent)
{
    return base > 0.0f ? quick_exp2(exponent * quick_log2(base)) : (lane)0.0f;
}
