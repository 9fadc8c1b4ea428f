// OpenCL's built-in functions, for the vectoriser alone. For a call of NAME it inlines pm_builtin_NAME: the overload
// for the arguments' own types, or else the one for their components, once for each component.
// Functions such as exp and sqrt are not here. They stay calls, of their versions for 16 lanes.

#define PM_BUILTIN(type, name) static __attribute__((overloadable)) type pm_builtin_##name

#define PM_ORDER(T) \
    PM_BUILTIN(T, min)(T x, T y) { return y < x ? y : x; } \
    PM_BUILTIN(T, max)(T x, T y) { return x < y ? y : x; }

// T is an integer type, U its unsigned form, and BITS their width.
#define PM_INTEGER(T, U, BITS, LOWEST, HIGHEST) \
    PM_ORDER(T) \
    PM_BUILTIN(T, clamp)(T x, T low, T high) { return min(max(x, low), high); } \
    PM_BUILTIN(U, abs)(T x) { return x < 0 ? -(U)x : x; } \
    PM_BUILTIN(U, abs_diff)(T x, T y) { return (U)max(x, y) - (U)min(x, y); } \
    PM_BUILTIN(T, hadd)(T x, T y) { return (x >> 1) + (y >> 1) + (x & y & 1); } \
    PM_BUILTIN(T, rhadd)(T x, T y) { return (x >> 1) + (y >> 1) + ((x | y) & 1); } \
    PM_BUILTIN(T, add_sat)(T x, T y) { return y < 0 ? max(x, (T)(LOWEST - y)) + y : min(x, (T)(HIGHEST - y)) + y; } \
    PM_BUILTIN(T, sub_sat)(T x, T y) { return y < 0 ? min(x, (T)(HIGHEST + y)) - y : max(x, (T)(LOWEST + y)) - y; } \
    PM_BUILTIN(T, bitselect)(T x, T y, T choice) { return (x & ~choice) | (y & choice); } \
    PM_BUILTIN(T, rotate)(T x, T by) { return (U)x << (by & (BITS - 1)) | (U)x >> (-by & (BITS - 1)); } \
    PM_BUILTIN(T, popcount)(T x) \
    { \
        U n = (U)x - ((U)x >> 1 & (U)0x5555555555555555); \
        n = (n & (U)0x3333333333333333) + (n >> 2 & (U)0x3333333333333333); \
        return (U)((n + (n >> 4) & (U)0x0f0f0f0f0f0f0f0f) * (U)0x0101010101010101) >> (BITS - 8); \
    } \
    PM_BUILTIN(T, clz)(T x) \
    { \
        U smeared = x; \
        for (int shift = 1; shift < BITS; shift *= 2) \
            smeared |= smeared >> shift; \
        return BITS - popcount(smeared); \
    }

// W is twice as wide as T.
#define PM_NARROW_INTEGER(T, U, W, BITS, LOWEST, HIGHEST) \
    PM_INTEGER(T, U, BITS, LOWEST, HIGHEST) \
    PM_BUILTIN(T, mul_hi)(T x, T y) { return (W)x * y >> BITS; } \
    PM_BUILTIN(T, mad_hi)(T x, T y, T z) { return mul_hi(x, y) + z; } \
    PM_BUILTIN(T, mad_sat)(T x, T y, T z) { return convert_##T##_sat((W)((W)x * y + z)); } \
    PM_BUILTIN(W, upsample)(T high, U low) { return (W)high << BITS | low; }

PM_NARROW_INTEGER(char, uchar, short, 8, CHAR_MIN, CHAR_MAX)
PM_NARROW_INTEGER(uchar, uchar, ushort, 8, 0, UCHAR_MAX)
PM_NARROW_INTEGER(short, ushort, int, 16, SHRT_MIN, SHRT_MAX)
PM_NARROW_INTEGER(ushort, ushort, uint, 16, 0, USHRT_MAX)
PM_NARROW_INTEGER(int, uint, long, 32, INT_MIN, INT_MAX)
PM_NARROW_INTEGER(uint, uint, ulong, 32, 0, UINT_MAX)
PM_INTEGER(long, ulong, 64, LONG_MIN, LONG_MAX)
PM_INTEGER(ulong, ulong, 64, 0, ULONG_MAX)

PM_BUILTIN(int, mul24)(int x, int y) { return x * y; }
PM_BUILTIN(uint, mul24)(uint x, uint y) { return x * y; }
PM_BUILTIN(int, mad24)(int x, int y, int z) { return x * y + z; }
PM_BUILTIN(uint, mad24)(uint x, uint y, uint z) { return x * y + z; }

// 1 / x, for a power of two.
static __attribute__((overloadable)) float pm_inverse_of_power(float x) { return as_float(2 * as_uint(1.0f) - as_uint(x)); }
static __attribute__((overloadable)) double pm_inverse_of_power(double x) { return 1 / x; }

// V is T or a vector of it. `length` scales a vector whose square would be too small or too large for a float.
#define PM_GEOMETRY(T, V, products) \
    PM_BUILTIN(T, dot)(V a, V b) { return products; } \
    PM_BUILTIN(T, fast_length)(V v) { return sqrt(dot(v, v)); } \
    PM_BUILTIN(T, fast_distance)(V a, V b) { return sqrt(dot(a - b, a - b)); } \
    PM_BUILTIN(T, distance)(V a, V b) { return length(a - b); } \
    PM_BUILTIN(V, fast_normalize)(V v) { return normalize(v); } \
    PM_BUILTIN(V, normalize)(V v) { const T size = length(v); return v / (size == 0 ? 1 : size); } \
    PM_BUILTIN(T, length)(V v) \
    { \
        const T square = dot(v, v); \
        const T scale = square < 0x1p-100f ? 0x1p100f : square > FLT_MAX ? 0x1p-100f : 1; \
        return sqrt(dot(v * scale, v * scale)) * pm_inverse_of_power(scale); \
    }

// T is a floating type, and U the unsigned type of its width.
#define PM_FLOATING(T, U, SIGN, BELOW_ONE) \
    PM_ORDER(T) \
    PM_BUILTIN(T, fmin)(T x, T y) { return (x < y) | (y != y) ? x : y; } \
    PM_BUILTIN(T, fmax)(T x, T y) { return (x > y) | (y != y) ? x : y; } \
    PM_BUILTIN(T, clamp)(T x, T low, T high) { x = x > low ? x : low; return x < high ? x : high; } \
    PM_BUILTIN(T, fabs)(T x) { return as_##T(as_##U(x) & ~SIGN); } \
    PM_BUILTIN(T, copysign)(T x, T y) { return as_##T(bitselect(as_##U(x), as_##U(y), SIGN)); } \
    PM_BUILTIN(T, bitselect)(T x, T y, T choice) { return as_##T(bitselect(as_##U(x), as_##U(y), as_##U(choice))); } \
    PM_BUILTIN(T, sign)(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; } \
    PM_BUILTIN(T, fdim)(T x, T y) { return x <= y ? 0 : x - y; } \
    PM_BUILTIN(T, round)(T x) { return trunc(x + copysign(BELOW_ONE / 2, x)); } \
    PM_BUILTIN(T, mad)(T x, T y, T z) { return x * y + z; } \
    PM_BUILTIN(T, mix)(T x, T y, T share) { return x + (y - x) * share; } \
    PM_BUILTIN(T, step)(T edge, T x) { return x < edge ? 0 : 1; } \
    PM_BUILTIN(T, smoothstep)(T low, T high, T x) \
    { \
        const T t = clamp((x - low) / (high - low), (T)0, (T)1); \
        return t * t * (3 - 2 * t); \
    } \
    PM_BUILTIN(T, degrees)(T x) { return x * (T)(180 / M_PI); } \
    PM_BUILTIN(T, radians)(T x) { return x * (T)(M_PI / 180); } \
    PM_BUILTIN(T, rsqrt)(T x) { return 1 / sqrt(x); } \
    PM_BUILTIN(T, pown)(T x, int n) { return pow(x, (T)n); } \
    PM_BUILTIN(T, sincos)(T x, T *cosine) { *cosine = cos(x); return sin(x); } \
    PM_BUILTIN(T, modf)(T x, T *whole) { *whole = trunc(x); return copysign(isinf(x) ? 0 : x - trunc(x), x); } \
    PM_BUILTIN(T, fract)(T x, T *whole) { *whole = floor(x); return isinf(x) ? 0 : min(x - floor(x), BELOW_ONE); } \
    PM_BUILTIN(int, isnan)(T x) { return x != x; } \
    PM_BUILTIN(int, isinf)(T x) { return fabs(x) == INFINITY; } \
    PM_BUILTIN(int, isfinite)(T x) { return fabs(x) < INFINITY; } \
    PM_BUILTIN(int, signbit)(T x) { return as_##U(x) >= SIGN; } \
    PM_BUILTIN(int, isequal)(T x, T y) { return x == y; } \
    PM_BUILTIN(int, isnotequal)(T x, T y) { return x != y; } \
    PM_BUILTIN(int, isless)(T x, T y) { return x < y; } \
    PM_BUILTIN(int, islessequal)(T x, T y) { return x <= y; } \
    PM_BUILTIN(int, isgreater)(T x, T y) { return x > y; } \
    PM_BUILTIN(int, isgreaterequal)(T x, T y) { return x >= y; } \
    PM_BUILTIN(T##3, cross)(T##3 a, T##3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; } \
    PM_BUILTIN(T##4, cross)(T##4 a, T##4 b) { return (T##4)(cross(a.xyz, b.xyz), 0); } \
    PM_GEOMETRY(T, T, a * b) \
    PM_GEOMETRY(T, T##2, a.x * b.x + a.y * b.y) \
    PM_GEOMETRY(T, T##3, a.x * b.x + a.y * b.y + a.z * b.z) \
    PM_GEOMETRY(T, T##4, a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w)

PM_FLOATING(float, uint, 0x80000000u, 0x1.fffffep-1f)
PM_FLOATING(double, ulong, 0x8000000000000000ul, 0x1.fffffffffffffp-1)

PM_BUILTIN(float, ldexp)(float x, int n) { return x * as_double((long)clamp(n, -400, 400) + 1023 << 52); }
PM_BUILTIN(float, native_rsqrt)(float x) { return rsqrt(x); }
PM_BUILTIN(float, half_rsqrt)(float x) { return rsqrt(x); }
PM_BUILTIN(float, native_recip)(float x) { return 1 / x; }
PM_BUILTIN(float, half_recip)(float x) { return 1 / x; }
PM_BUILTIN(float, native_divide)(float x, float y) { return x / y; }
PM_BUILTIN(float, half_divide)(float x, float y) { return x / y; }
PM_BUILTIN(size_t, get_global_offset)(uint dimension) { return 0; }

// These two are in lane_maths.cl. The half is in the low 16 bits of a float.
#define PM_CONVERSIONS(N) \
    __attribute__((overloadable)) float##N pm_from_half(float##N word); \
    __attribute__((overloadable)) float##N pm_to_half(float##N x);
PM_CONVERSIONS()
PM_BUILTIN(float, vload_half)(size_t n, const half *p) { return pm_from_half(as_float((uint)((const ushort *)p)[n])); }
PM_BUILTIN(void, vstore_half)(float x, size_t n, half *p) { ((ushort *)p)[n] = as_uint(pm_to_half(x)); }

// The vectors of N halves lie STEP halves apart.
#define PM_HALVES(load, store, N, STEP) \
    PM_BUILTIN(float##N, load)(size_t n, const half *p) \
    { return pm_from_half(as_float##N(convert_uint##N(vload##N(0, (const ushort *)p + n * STEP)))); } \
    PM_BUILTIN(void, store)(float##N x, size_t n, half *p) \
    { vstore##N(convert_ushort##N(as_uint##N(pm_to_half(x))), 0, (ushort *)p + n * STEP); }
#define PM_HALF_VECTOR(N, ALIGNED) \
    PM_CONVERSIONS(N) PM_HALVES(vload_half##N, vstore_half##N, N, N) PM_HALVES(vloada_half##N, vstorea_half##N, N, ALIGNED)
PM_HALF_VECTOR(2, 2) PM_HALF_VECTOR(3, 4) PM_HALF_VECTOR(4, 4) PM_HALF_VECTOR(8, 8) PM_HALF_VECTOR(16, 16)
