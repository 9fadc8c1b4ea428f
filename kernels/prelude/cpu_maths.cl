// A CPU driver's maths library spends up to 120 ns on one call. These overloads take their place in users' kernels,
// and are at least as accurate as OpenCL asks. Vectorised and other kernels get the same formulas, and so the same results.
// The common functions work in floats, with minimax polynomials whose terms are grouped so that few wait for each other.
// The others work in doubles. Rare arguments, such as huge angles, still go to the library.
#if defined(cl_khr_fp64) && __has_builtin(__builtin_elementwise_roundeven)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define PM_INLINE static inline __attribute__((always_inline))
#define PM_RARE static __attribute__((noinline, cold, const))
// Of two equal overloads, the compiler takes the one with enable_if.
#define PM_OVERRIDE PM_INLINE __attribute__((overloadable, enable_if(1, "")))

// In vectorised code the functions work on 16 floats, and otherwise on 4.
#ifdef LANES
#define pm_vector_of(name) name##16
#define pm_all(mask) pm_all_lanes(as_uint16(mask))
#else
#define pm_vector_of(name) name##4
#define pm_all(mask) (as_uint(__builtin_convertvector(mask, char4)) == 0xffffffff)
#endif
typedef pm_vector_of(float) pm_floats;
typedef pm_vector_of(int) pm_ints;
typedef pm_vector_of(double) pm_doubles;
typedef pm_vector_of(long) pm_longs;
#define pm_as_floats(v) __builtin_astype(v, pm_floats)
#define pm_as_ints(v) __builtin_astype(v, pm_ints)
#define pm_as_doubles(v) __builtin_astype(v, pm_doubles)
#define pm_as_longs(v) __builtin_astype(v, pm_longs)

#define pm_wide(v) __builtin_convertvector(v, pm_doubles)
#define pm_narrow(v) __builtin_convertvector(v, pm_floats)
#define pm_abs __builtin_elementwise_abs
#define pm_nearest_whole __builtin_elementwise_roundeven
#define pm_finite(v) (pm_abs(v) < INFINITY)
#define pm_positive(v) ((v > 0) & (v < INFINITY))
#define pm_moderate(v) (pm_abs(v) < 1e6f)
// Negates the value where the highest bit of `sign` is set.
#define pm_signed_by(value, sign) pm_as_floats(pm_as_ints(value) ^ pm_as_ints(sign) & INT_MIN)

// A NaN stays.
PM_INLINE pm_floats pm_limited(pm_floats x, float low, float high)
{
    x = x < low ? (pm_floats)low : x;
    return x > high ? (pm_floats)high : x;
}

// x * 2^whole, for x near 1 and |whole| up to 200.
PM_INLINE pm_floats pm_scaled(pm_floats x, pm_floats whole)
{
#if defined(LANES) && defined(__AVX512F__)
    return __builtin_ia32_scalefps512_mask(x, whole, x, 0xffff, 4);
#else
    const pm_ints n = pm_as_ints(whole + 0x1.8p23f) - as_int(0x1.8p23f), first = n >> 1;
    return x * pm_as_floats(first + 127 << 23) * pm_as_floats(n - first + 127 << 23);
#endif
}

// e^r - 1, for |r| up to ln 2 / 2.
PM_INLINE pm_floats pm_small_expm1(pm_floats r)
{
    const pm_floats t = r * r, high = (0.0416674279f + r * 0.00836687349f) + t * 0.00138721941f;
    return t * ((0.49999997f + r * 0.16666542f) + t * high) + r;
}

// x - whole * ln 2. The first part of the constant is short enough for its product to be exact.
#define pm_minus_ln2(x, whole) ((x) - (whole) * 0.693359375f + (whole) * 2.12194440e-4f)

PM_INLINE pm_floats pm_exp(pm_floats x)
{
    x = pm_limited(x, -120, 120);
    const pm_floats whole = pm_nearest_whole(x * M_LOG2E_F);
    return pm_scaled(1 + pm_small_expm1(pm_minus_ln2(x, whole)), whole);
}

PM_INLINE pm_floats pm_exp2(pm_floats x)
{
    x = pm_limited(x, -200, 200);
    const pm_floats whole = pm_nearest_whole(x);
    return pm_scaled(1 + pm_small_expm1((x - whole) * M_LN2_F), whole);
}

PM_INLINE pm_floats pm_tanh(pm_floats x)
{
    const pm_floats twice = 2 * pm_limited(pm_abs(x), 0, 10), whole = pm_nearest_whole(twice * M_LOG2E_F);
    const pm_floats power = pm_scaled(1, whole), expm1 = pm_small_expm1(pm_minus_ln2(twice, whole)) * power + (power - 1);
    return pm_signed_by(expm1 / (expm1 + 2), x);
}

// Splits a positive, normal x into 2^exponent and a mantissa between the roots of 1/2 and 2, and gives ln mantissa.
PM_INLINE pm_floats pm_log_of_mantissa(pm_floats x, pm_floats *exponent)
{
    const pm_ints n = pm_as_ints(x) - 0x3f3504f3 >> 23;
    *exponent = pm_narrow(n);
    const pm_floats f = pm_as_floats(pm_as_ints(x) - (n << 23)) - 1, t = f * f, u = t * t;
    const pm_floats low = (-0.499999881f + f * 0.333333254f) + t * (-0.250016034f + f * 0.200020075f);
    const pm_floats high = (-0.166086674f + f * 0.141809359f) + t * (-0.13245289f + f * 0.129109621f);
    return t * (low + u * (high - u * 0.0762456283f)) + f;
}

// `value`, which is a logarithm of x if x is positive and finite.
PM_INLINE pm_floats pm_logarithm(pm_floats x, pm_floats value)
{
    return pm_positive(x) ? value : x == 0 ? (pm_floats)-INFINITY : x < 0 ? (pm_floats)NAN : x;
}

#define PM_LOGARITHM(name, value) \
    PM_INLINE pm_floats pm_##name(pm_floats x) \
    { \
        pm_floats exponent; \
        const pm_floats rest = pm_log_of_mantissa(x < FLT_MIN ? x * 0x1p24f : x, &exponent); \
        exponent = x < FLT_MIN ? exponent - 24 : exponent; \
        return pm_logarithm(x, value); \
    }
PM_LOGARITHM(log, exponent * 0.693359375f + (rest - exponent * 2.12194440e-4f))
PM_LOGARITHM(log2, rest * M_LOG2E_F + exponent)

// sin(r + quarters * pi / 2), for |r| up to 0.89. A sine and a cosine of one angle share all but the last line.
PM_INLINE pm_floats pm_turned_sine(pm_floats r, pm_ints quarters)
{
    const pm_floats t = r * r, u = t * t;
    const pm_floats sine = r * t * ((-0.166666418f + t * 0.00833141897f) - u * 0.000194239343f) + r;
    const pm_floats cosine = u * ((0.0416666232f - t * 0.00138863234f) + u * 2.4330513e-05f) + (1 - 0.5f * t);
    return pm_signed_by(quarters << 31 < 0 ? cosine : sine, quarters << 30);
}

// sin(x + quarters * pi / 2), for |x| up to 10^6.
PM_INLINE pm_floats pm_sine_of(pm_floats x, int quarters)
{
    // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the lowest bits.
    const pm_floats raised = x * M_2_PI_F + 0x1.8p23f, whole = raised - 0x1.8p23f;
#ifdef __FMA__
    const pm_floats r = x - whole * 0x1.921fb6p0f + whole * 0x1.777a5cp-25f + whole * 0x1.ee59dap-50f;
#else
    const pm_floats r = pm_narrow(pm_wide(x) - pm_wide(whole) * 0x1.921fb544p0 - pm_wide(whole) * 0x1.0b4611a626331p-34);
#endif
    return pm_turned_sine(r, pm_as_ints(raised) + quarters);
}

// The same for x * pi.
PM_INLINE pm_floats pm_sinpi_of(pm_floats x, int quarters)
{
    const pm_floats raised = x * 2 + 0x1.8p23f;
    return pm_turned_sine((x - 0.5f * (raised - 0x1.8p23f)) * M_PI_F, pm_as_ints(raised) + quarters);
}

PM_INLINE pm_floats pm_atan2(pm_floats y, pm_floats x)
{
    const pm_floats a = pm_abs(y), b = pm_abs(x), low = a < b ? a : b, high = a < b ? b : a;
    const pm_floats s = a != b ? low / high : a == 0 ? (pm_floats)0 : (pm_floats)1, t = s * s, u = t * t;
    const pm_floats first = (-0.333331525f + t * 0.199937686f) + u * (-0.142110243f + t * 0.106658928f);
    const pm_floats second = (-0.0755199343f + t * 0.0432094261f) + u * (-0.0163665209f + t * 0.00292035984f);
    pm_floats angle = a == b ? s * M_PI_4_F : s * t * (u * u * second + first) + s;
    angle = a > b ? M_PI_2_F - angle : angle;
    return pm_signed_by(pm_as_ints(x) < 0 ? M_PI_F - angle : angle, y);
}

// For a size up to 1/2, its arc sine. For a larger one, half of its arc cosine.
PM_INLINE pm_floats pm_arc_of(pm_floats size)
{
    const pm_floats t = size > 0.5f ? 0.5f - 0.5f * size : size * size, s = size > 0.5f ? sqrt(t) : size, u = t * t;
    return s * t * ((0.166667536f + t * 0.0749525204f) + u * ((0.0454760417f + t * 0.0241520926f) + u * 0.0422117971f)) + s;
}

PM_INLINE pm_floats pm_asin(pm_floats x)
{
    const pm_floats arc = pm_arc_of(pm_abs(x));
    return pm_signed_by(pm_abs(x) > 0.5f ? M_PI_2_F - 2 * arc : arc, x);
}

PM_INLINE pm_floats pm_acos(pm_floats x)
{
    const pm_floats arc = pm_arc_of(pm_abs(x));
    return x > 0.5f ? 2 * arc : x < -0.5f ? M_PI_F - 2 * arc : M_PI_2_F - pm_signed_by(arc, x);
}

// In doubles.

// Adding 1.5 * 2^52 leaves a whole number in the lowest bits.
#define pm_whole_bits(whole) pm_as_longs((whole) + 0x1.8p52)

// For positive, finite x. With the mantissa m between the roots of 1/2 and 2, ln m = 2 atanh((m - 1) / (m + 1)).
PM_INLINE pm_doubles pm_log2_of(pm_doubles x)
{
    const pm_longs exponent = (pm_as_longs(x) - 0x3fe6a09e667f3bcdL) >> 52;
    const pm_doubles m = pm_as_doubles(pm_as_longs(x) - (exponent << 52));
    const pm_doubles s = (m - 1) / (m + 1), t = s * s, u = t * t;
    const pm_doubles series = (1 + t * (1.0 / 3)) + u * ((1.0 / 5 + t * (1.0 / 7)) + u * (1.0 / 9 + t * (1.0 / 11)));
    return (pm_as_doubles(exponent + as_long(0x1.8p52)) - 0x1.8p52) + s * (2 * M_LOG2E) * series;
}

// 2^x - less. Beyond the range of floats, 2^x is what rounds to 0 or infinity.
PM_INLINE pm_doubles pm_exp2_of(pm_doubles x, double less)
{
    x = x < -200 ? (pm_doubles)-200 : x;
    x = x > 200 ? (pm_doubles)200 : x;
    const pm_doubles whole = pm_nearest_whole(x), r = (x - whole) * M_LN2, t = r * r;
    const pm_doubles low = r + t * (1.0 / 2 + r * (1.0 / 6)), power = pm_as_doubles((pm_whole_bits(whole) + 1023) << 52);
    const pm_doubles high = (1.0 / 24 + r * (1.0 / 120)) + t * ((1.0 / 720 + r * (1.0 / 5040)) + t * (1.0 / 40320));
    return (low + t * t * high) * power + (power - less);
}

// A negative x has a power only for a whole y.
PM_INLINE pm_floats pm_power_of(pm_floats x, pm_floats y)
{
    const pm_floats size = pm_narrow(pm_exp2_of(pm_wide(y) * pm_log2_of(pm_wide(pm_abs(x))), 0));
    const pm_floats of_negative = pm_nearest_whole(y) == y ? pm_signed_by(size, pm_as_ints(y + 0x1.8p23f) << 31) : (pm_floats)NAN;
    return x > 0 ? size : x < 0 ? of_negative : (pm_floats)0;
}

PM_INLINE pm_floats pm_remainder_of(pm_floats x, pm_floats y)
{
    const pm_doubles rest = pm_wide(x) - __builtin_elementwise_trunc(pm_wide(x) / pm_wide(y)) * pm_wide(y);
    return pm_as_floats(pm_as_ints(pm_narrow(rest)) | pm_as_ints(x) & INT_MIN);
}

PM_INLINE pm_floats pm_sinh(pm_floats x)
{
    const pm_doubles expm1 = pm_exp2_of(pm_wide(pm_abs(x)) * M_LOG2E, 1);
    return pm_signed_by(pm_narrow(0.5 * (expm1 + expm1 / (expm1 + 1))), x);
}

PM_INLINE pm_floats pm_cosh(pm_floats x)
{
    const pm_doubles power = pm_exp2_of(pm_wide(x) * M_LOG2E, 0);
    return pm_narrow(0.5 * power + 0.5 / power);
}

PM_INLINE pm_floats pm_cbrt(pm_floats x)
{
    const pm_floats size = pm_abs(x);
    return pm_positive(size) ? pm_signed_by(pm_narrow(pm_exp2_of(pm_log2_of(pm_wide(size)) * (1.0 / 3), 0)), x) : x;
}

PM_INLINE pm_floats pm_log1p(pm_floats x)
{
    return pm_abs(x) < 0x1p-25f ? x : pm_logarithm(x + 1, pm_narrow(pm_log2_of(pm_wide(x) + 1) * M_LN2));
}

PM_INLINE pm_floats pm_log10(pm_floats x) { return pm_logarithm(x, pm_narrow(pm_log2_of(pm_wide(x)) * (M_LN2 * M_LOG10E))); }
PM_INLINE pm_floats pm_exp10(pm_floats x) { return pm_narrow(pm_exp2_of(pm_wide(x) * (M_LN10 * M_LOG2E), 0)); }
PM_INLINE pm_floats pm_expm1(pm_floats x) { return x == 0 ? x : pm_narrow(pm_exp2_of(pm_wide(x) * M_LOG2E, 1)); }
PM_INLINE pm_floats pm_atan(pm_floats x) { return pm_atan2(x, 1); }

// Functions that leave some arguments to the library.

// It gets them one at a time, so that no lane's result depends on its neighbours. A scalar fills all lanes alike.
#define PM_GUARDED(function, usual, value, library_value) \
    PM_RARE pm_floats function##_by_library(pm_floats x, pm_floats y, pm_ints is_usual, pm_floats result) \
    { \
        _Pragma("clang loop unroll(disable)") for (int i = 0; i < vec_step(pm_floats); i++) \
            if (!is_usual[i]) \
                result[i] = i > 0 && pm_as_ints(x)[i] == pm_as_ints(x)[0] && pm_as_ints(y)[i] == pm_as_ints(y)[0] \
                          ? result[0] : library_value.x; \
        return result; \
    } \
    PM_INLINE pm_floats function(pm_floats x, pm_floats y) \
    { \
        const pm_floats result = value; \
        return pm_all(usual) ? result : function##_by_library(x, y, usual, result); \
    }
#define PM_UNARY(name, usual, value) \
    PM_GUARDED(pm_guarded_##name, usual, value, name((float4)x[i])) \
    PM_INLINE pm_floats pm_##name(pm_floats x) { return pm_guarded_##name(x, x); }
#define PM_BINARY(function, name, usual, value) \
    PM_GUARDED(function, usual, value, name((float4)x[i], (float4)y[i]))

#define pm_zero_to_positive ((pm_as_ints(x) == 0) & (y > 0))
PM_UNARY(sin, pm_moderate(x), pm_sine_of(x, 0))
PM_UNARY(cos, pm_moderate(x), pm_sine_of(x, 1))
PM_UNARY(tan, pm_moderate(x), pm_sine_of(x, 0) / pm_sine_of(x, 1))
PM_UNARY(sinpi, pm_moderate(x), pm_sinpi_of(x, 0))
PM_UNARY(cospi, pm_moderate(x), pm_sinpi_of(x, 1))
PM_BINARY(pm_wide_pow, pow, (pm_positive(pm_abs(x)) | pm_zero_to_positive) & pm_moderate(y), pm_power_of(x, y))
PM_BINARY(pm_wide_powr, powr, (pm_positive(x) | pm_zero_to_positive) & pm_moderate(y), pm_power_of(x, y))
PM_BINARY(pm_hypot, hypot, pm_finite(x) & pm_finite(y), pm_narrow(sqrt(pm_wide(x) * pm_wide(x) + pm_wide(y) * pm_wide(y))))
PM_BINARY(pm_fmod, fmod, (pm_abs(x) < 1e6f * pm_abs(y)) & pm_finite(y), pm_remainder_of(x, y))

// Floats are accurate enough for small exponents, such as those of gamma curves. Whole powers of 2 or more go to
// doubles too, so that pow(10, 2) is exactly 100. A gamma of 1 changes nothing.
#define PM_POWER(name) \
    static __attribute__((noinline, const)) pm_floats pm_other_##name(pm_floats x, pm_floats y) { return pm_wide_##name(x, y); } \
    PM_INLINE pm_floats pm_##name(pm_floats x, pm_floats y) \
    { \
        pm_floats exponent; \
        const pm_floats rest = pm_log_of_mantissa(x, &exponent), short_y = pm_as_floats(pm_as_ints(y) & -256); \
        const pm_floats whole = pm_limited(pm_nearest_whole(y * M_LOG2E_F * rest + y * exponent), -200, 200); \
        const pm_floats r = ((short_y * exponent - whole) + (y - short_y) * exponent) * M_LN2_F + y * rest; \
        const pm_floats result = (x == 0) | (y == 1) ? x : pm_scaled(1 + pm_small_expm1(r), whole); \
        const pm_ints normal = (x >= 0x1p-24f) & (x < (pm_nearest_whole(y) == y ? (pm_floats)2 : (pm_floats)0x1p24f)); \
        const pm_ints usual = (normal | pm_zero_to_positive) & (pm_abs(y) <= 8); \
        return __builtin_expect(pm_all(usual), 1) ? result : usual ? result : pm_other_##name(x, y); \
    }
PM_POWER(pow)
PM_POWER(powr)

// The overloads.

#ifdef LANES
#define PM_UNARY_AS(name, function) \
    PM_OVERRIDE float16 name(float16 x) { return function(x); } \
    PM_OVERRIDE float name(float x) { return function((float16)x).s0; }

#define PM_BINARY_AS(name, function) \
    PM_OVERRIDE float16 name(float16 x, float16 y) { return function(x, y); } \
    PM_OVERRIDE float name(float x, float y) { return function((float16)x, (float16)y).s0; }
#else
#define PM_UNARY_AS(name, function) \
    PM_OVERRIDE float4 name(float4 x) { return function(x); } \
    PM_OVERRIDE float3 name(float3 x) { return function(x.xyzz).xyz; } \
    PM_OVERRIDE float2 name(float2 x) { return function(x.xyxy).xy; } \
    PM_OVERRIDE float name(float x) { return function((float4)x).x; }

#define PM_BINARY_AS(name, function) \
    PM_OVERRIDE float4 name(float4 x, float4 y) { return function(x, y); } \
    PM_OVERRIDE float3 name(float3 x, float3 y) { return function(x.xyzz, y.xyzz).xyz; } \
    PM_OVERRIDE float2 name(float2 x, float2 y) { return function(x.xyxy, y.xyxy).xy; } \
    PM_OVERRIDE float name(float x, float y) { return function((float4)x, (float4)y).x; }
#endif

PM_UNARY_AS(exp, pm_exp) PM_UNARY_AS(exp2, pm_exp2) PM_UNARY_AS(exp10, pm_exp10) PM_UNARY_AS(expm1, pm_expm1)
PM_UNARY_AS(log, pm_log) PM_UNARY_AS(log2, pm_log2) PM_UNARY_AS(log10, pm_log10) PM_UNARY_AS(log1p, pm_log1p)
PM_UNARY_AS(sin, pm_sin) PM_UNARY_AS(cos, pm_cos) PM_UNARY_AS(tan, pm_tan) PM_UNARY_AS(sinpi, pm_sinpi)
PM_UNARY_AS(cospi, pm_cospi) PM_UNARY_AS(asin, pm_asin) PM_UNARY_AS(acos, pm_acos) PM_UNARY_AS(atan, pm_atan)
PM_UNARY_AS(sinh, pm_sinh) PM_UNARY_AS(cosh, pm_cosh) PM_UNARY_AS(tanh, pm_tanh) PM_UNARY_AS(cbrt, pm_cbrt)
PM_BINARY_AS(atan2, pm_atan2)
PM_BINARY_AS(pow, pm_pow)
PM_BINARY_AS(powr, pm_powr)
PM_BINARY_AS(hypot, pm_hypot)
PM_BINARY_AS(fmod, pm_fmod)

PM_UNARY_AS(native_exp, pm_exp)
PM_UNARY_AS(native_exp2, pm_exp2)
PM_UNARY_AS(native_log, pm_log)
PM_UNARY_AS(native_log2, pm_log2)
PM_UNARY_AS(native_sin, pm_sin)
PM_UNARY_AS(native_cos, pm_cos)
PM_BINARY_AS(native_powr, pm_powr)
PM_BINARY_AS(half_powr, pm_powr)
PM_UNARY_AS(floor, __builtin_elementwise_floor)
PM_UNARY_AS(ceil, __builtin_elementwise_ceil)
PM_UNARY_AS(rint, pm_nearest_whole)
PM_UNARY_AS(trunc, __builtin_elementwise_trunc)

PM_OVERRIDE uchar4 convert_uchar4_sat_rte(float4 v)
{
    v = v > 0.0f ? v : (float4)0.0f;
    return __builtin_convertvector(as_uint4((v < 255.0f ? v : (float4)255.0f) + 0x1p23f), uchar4);
}

#endif
