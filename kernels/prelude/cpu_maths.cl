// A CPU driver's maths library spends up to 120 ns on one call. These overloads take
// their place in users' kernels. They work in doubles, so they are right to one float step, which is more than
// OpenCL asks. Infinities, NaNs and other rare arguments still go to the library.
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
typedef pm_vector_of(double) pm_doubles;
typedef pm_vector_of(long) pm_longs;
#define pm_as_doubles(v) __builtin_astype(v, pm_doubles)
#define pm_as_longs(v) __builtin_astype(v, pm_longs)
#define pm_as_ints(v) __builtin_astype(v, pm_vector_of(int))

#define pm_wide(v) __builtin_convertvector(v, pm_doubles)
#define pm_narrow(v) __builtin_convertvector(v, pm_floats)
#define pm_abs __builtin_elementwise_abs
#define pm_nearest_whole __builtin_elementwise_roundeven
// Adding 1.5 * 2^52 leaves a whole number in the lowest bits.
#define pm_whole_bits(whole) pm_as_longs((whole) + 0x1.8p52)
#define pm_negated_if_odd(value, whole) pm_as_doubles(pm_as_longs(value) ^ pm_whole_bits(whole) << 63)

// For positive, finite x. With the mantissa m between the roots of 1/2 and 2, ln m = 2 atanh((m - 1) / (m + 1)).
PM_INLINE pm_doubles pm_log2_of(pm_floats x)
{
    const pm_longs word = pm_as_longs(pm_wide(x));
    const pm_longs exponent = (word - 0x3fe6a09e667f3bcdL) >> 52;
    const pm_doubles m = pm_as_doubles(word - (exponent << 52));
    const pm_doubles s = (m - 1) / (m + 1), t = s * s, u = t * t;
    const pm_doubles series = (1 + t * (1.0 / 3)) + u * ((1.0 / 5 + t * (1.0 / 7)) + u * (1.0 / 9 + t * (1.0 / 11)));
    return (pm_as_doubles(exponent + as_long(0x1.8p52)) - 0x1.8p52) + s * (2 * M_LOG2E) * series;
}

// Beyond the range of floats, it gives what rounds to 0 or infinity.
PM_INLINE pm_doubles pm_exp2_of(pm_doubles x)
{
    x = x < -200 ? (pm_doubles)-200 : x;
    x = x > 200 ? (pm_doubles)200 : x;
    const pm_doubles whole = pm_nearest_whole(x), r = (x - whole) * M_LN2, t = r * r;
    const pm_doubles low = (1 + r) + t * (1.0 / 2 + r * (1.0 / 6));
    const pm_doubles high = (1.0 / 24 + r * (1.0 / 120)) + t * ((1.0 / 720 + r * (1.0 / 5040)) + t * (1.0 / 40320));
    return (low + t * t * high) * pm_as_doubles((pm_whole_bits(whole) + 1023) << 52);
}

// sin(x + turn * pi), for |x| up to 10^6.
PM_INLINE pm_doubles pm_sine_of(pm_floats x, double turn)
{
    const pm_doubles whole = pm_nearest_whole(pm_wide(x) * M_1_PI + turn), half_turns = whole - turn;
    // Pi in two parts. The first is short enough for its product to be exact.
    const pm_doubles r = pm_wide(x) - half_turns * 0x1.921fb544p1 - half_turns * 0x1.0b4611a626331p-33;
    const pm_doubles t = r * r, u = t * t;
    const pm_doubles high = (1.0 / 362880 - t * (1.0 / 39916800)) + u * (1.0 / 6227020800);
    return pm_negated_if_odd(r * ((1 - t * (1.0 / 6)) + u * ((1.0 / 120 - t * (1.0 / 5040)) + u * high)), whole);
}

PM_INLINE pm_doubles pm_angle_of(pm_floats y, pm_floats x)
{
    const pm_doubles a = pm_wide(pm_abs(y)), b = pm_wide(pm_abs(x)), low = a < b ? a : b, high = a < b ? b : a;
    // Past an eighth of pi, the angle is measured from the diagonal.
    const pm_longs diagonal = low > (M_SQRT2 - 1) * high;
    const pm_doubles s = (diagonal ? low - high : low) / (diagonal ? low + high : high), t = s * s, u = t * t;
    const pm_doubles rest = (1.0 / 9 - t * (1.0 / 11)) + u * ((1.0 / 13 - t * (1.0 / 15)) + u * (1.0 / 17 - t * (1.0 / 19)));
    pm_doubles angle = s * ((1 - t * (1.0 / 3)) + u * ((1.0 / 5 - t * (1.0 / 7)) + u * rest));
    angle = diagonal ? angle + M_PI_4 : angle;
    angle = a > b ? M_PI_2 - angle : angle;
    angle = pm_wide(x) < 0 ? M_PI - angle : angle;
    return pm_as_doubles(pm_as_longs(angle) | pm_as_longs(pm_wide(y)) & LONG_MIN);
}

// A negative x has a power only for a whole y.
PM_INLINE pm_doubles pm_power_of(pm_floats x, pm_floats y)
{
    const pm_doubles base = pm_wide(x), exponent = pm_wide(y), size = pm_exp2_of(exponent * pm_log2_of(pm_abs(x)));
    const pm_doubles of_negative = pm_nearest_whole(exponent) == exponent ? pm_negated_if_odd(size, exponent) : (pm_doubles)NAN;
    return base > 0 ? size : base < 0 ? of_negative : (pm_doubles)0;
}

PM_INLINE pm_doubles pm_remainder_of(pm_floats x, pm_floats y)
{
    const pm_doubles rest = pm_wide(x) - __builtin_elementwise_trunc(pm_wide(x) / pm_wide(y)) * pm_wide(y);
    return pm_as_doubles(pm_as_longs(rest) | pm_as_longs(pm_wide(x)) & LONG_MIN);
}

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

// `name` gives `value` wherever its arguments are `usual`.
#ifdef LANES
// The library gets the rare lanes one at a time, so that no lane's result depends on its neighbours.
#define PM_LANES(quick, rare, usual, value, library_value) \
    PM_RARE float16 rare(float16 x, float16 y, int16 is_usual, float16 result) \
    { \
        PM_ROLLED for (int i = 0; i < LANES; i++) \
            if (!is_usual[i]) \
                result[i] = library_value.x; \
        return result; \
    } \
    PM_INLINE float16 quick(float16 x, float16 y) \
    { \
        const float16 result = pm_narrow(value); \
        return pm_all(usual) ? result : rare(x, y, usual, result); \
    }

#define PM_UNARY(name, usual, value) \
    PM_LANES(pm_lanes_##name, pm_library_##name, usual, value, name((float4)x[i])) \
    PM_INLINE float16 pm_##name(float16 x) { return pm_lanes_##name(x, x); } \
    PM_UNARY_AS(name, pm_##name)

#define PM_BINARY(name, usual, value) \
    PM_LANES(pm_lanes_##name, pm_library_##name, usual, value, name((float4)x[i], (float4)y[i])) \
    PM_INLINE float16 pm_##name(float16 x, float16 y) { return pm_lanes_##name(x, y); } \
    PM_BINARY_AS(name, pm_##name)

// PoCL 3's functions for 16 lanes have faults: fmod may never return, and pow is wrong in some lanes. So each of them is
// called lane by lane, unless the tests hold it to be right for any arguments.
#define PM_LANE_BY_LANE(name, type, parameters, arguments) \
    PM_OVERRIDE type name parameters \
    { \
        PM_ROLLED for (int i = 0; i < LANES; i++) \
            x[i] = name arguments; \
        return x; \
    }
#define PM_EACH_DOUBLE2(name) PM_LANE_BY_LANE(name, double16, (double16 x, double16 y), (x[i], y[i]))
#define PM_EACH2(name) PM_EACH_DOUBLE2(name) PM_LANE_BY_LANE(name, float16, (float16 x, float16 y), (x[i], y[i]))
#define PM_EACH(name) PM_LANE_BY_LANE(name, double16, (double16 x), (x[i])) PM_LANE_BY_LANE(name, float16, (float16 x), (x[i]))
PM_EACH_DOUBLE2(fmod) PM_EACH_DOUBLE2(pow) PM_EACH_DOUBLE2(powr)
PM_EACH2(atan2pi) PM_EACH2(maxmag) PM_EACH2(minmag) PM_EACH2(nextafter) PM_EACH2(remainder)
PM_EACH(acos) PM_EACH(acosh) PM_EACH(acospi) PM_EACH(asin) PM_EACH(asinh)
PM_EACH(asinpi) PM_EACH(atanh) PM_EACH(atanpi) PM_EACH(cbrt) PM_EACH(cosh)
PM_EACH(cospi) PM_EACH(erf) PM_EACH(erfc) PM_EACH(expm1) PM_EACH(lgamma)
PM_EACH(log1p) PM_EACH(logb) PM_EACH(sinh) PM_EACH(sinpi) PM_EACH(tanh)
PM_EACH(tanpi) PM_EACH(tgamma)
#else
#define PM_UNARY(name, usual, value) \
    PM_RARE pm_floats pm_library_##name(pm_floats x) { return name(x); } \
    PM_INLINE pm_floats pm_##name(pm_floats x) { return pm_all(usual) ? pm_narrow(value) : pm_library_##name(x); } \
    PM_UNARY_AS(name, pm_##name)

#define PM_BINARY(name, usual, value) \
    PM_RARE pm_floats pm_library_##name(pm_floats x, pm_floats y) { return name(x, y); } \
    PM_INLINE pm_floats pm_##name(pm_floats x, pm_floats y) { return pm_all(usual) ? pm_narrow(value) : pm_library_##name(x, y); } \
    PM_BINARY_AS(name, pm_##name)
#endif

#define pm_finite(v) (pm_abs(v) < INFINITY)
#define pm_positive(v) ((v > 0) & (v < INFINITY))
#define pm_moderate(v) (pm_abs(v) < 1e6f)
#define pm_zero_to_positive ((pm_as_ints(x) == 0) & (y > 0))

PM_UNARY(exp, pm_finite(x), pm_exp2_of(pm_wide(x) * M_LOG2E))
PM_UNARY(exp2, pm_finite(x), pm_exp2_of(pm_wide(x)))
PM_UNARY(exp10, pm_finite(x), pm_exp2_of(pm_wide(x) * (M_LN10 * M_LOG2E)))
PM_UNARY(log, pm_positive(x), pm_log2_of(x) * M_LN2)
PM_UNARY(log2, pm_positive(x), pm_log2_of(x))
PM_UNARY(log10, pm_positive(x), pm_log2_of(x) * (M_LN2 * M_LOG10E))
PM_UNARY(sin, pm_moderate(x), pm_sine_of(x, 0))
PM_UNARY(cos, pm_moderate(x), pm_sine_of(x, 0.5))
PM_UNARY(tan, pm_moderate(x), pm_sine_of(x, 0) / pm_sine_of(x, 0.5))
PM_UNARY(atan, pm_finite(x), pm_angle_of(x, 1))
PM_BINARY(atan2, pm_positive(pm_abs(x) + pm_abs(y)), pm_angle_of(x, y))
PM_BINARY(pow, (pm_positive(pm_abs(x)) | pm_zero_to_positive) & pm_moderate(y), pm_power_of(x, y))
PM_BINARY(powr, (pm_positive(x) | pm_zero_to_positive) & pm_moderate(y), pm_power_of(x, y))
PM_BINARY(hypot, pm_finite(x) & pm_finite(y), sqrt(pm_wide(x) * pm_wide(x) + pm_wide(y) * pm_wide(y)))
PM_BINARY(fmod, (pm_abs(x) < 1e6f * pm_abs(y)) & pm_finite(y), pm_remainder_of(x, y))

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
