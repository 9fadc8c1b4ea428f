// Maths for the code that the vectoriser writes, beyond that of cpu_maths.cl, which it follows.

// PoCL 3's functions for 16 lanes have faults: fmod may never return, and pow is wrong in some lanes. So each of them is
// called lane by lane, unless the tests hold it to be right for any arguments.
#ifdef PM_OVERRIDE
#define PM_LANE_BY_LANE(name, type, parameters, arguments) \
    PM_OVERRIDE type name parameters \
    { \
        PM_ROLLED for (int i = 0; i < LANES; i++) \
            x[i] = name arguments; \
        return x; \
    }
#define PM_EACH_DOUBLE(name) PM_LANE_BY_LANE(name, double16, (double16 x), (x[i]))
#define PM_EACH_DOUBLE2(name) PM_LANE_BY_LANE(name, double16, (double16 x, double16 y), (x[i], y[i]))
#define PM_EACH(name) PM_EACH_DOUBLE(name) PM_LANE_BY_LANE(name, float16, (float16 x), (x[i]))
#define PM_EACH2(name) PM_EACH_DOUBLE2(name) PM_LANE_BY_LANE(name, float16, (float16 x, float16 y), (x[i], y[i]))
PM_EACH_DOUBLE(acos) PM_EACH_DOUBLE(asin) PM_EACH_DOUBLE(cbrt) PM_EACH_DOUBLE(cosh) PM_EACH_DOUBLE(cospi)
PM_EACH_DOUBLE(expm1) PM_EACH_DOUBLE(log1p) PM_EACH_DOUBLE(sinh) PM_EACH_DOUBLE(sinpi) PM_EACH_DOUBLE(tanh)
PM_EACH_DOUBLE2(fmod) PM_EACH_DOUBLE2(pow) PM_EACH_DOUBLE2(powr)
PM_EACH(acosh) PM_EACH(acospi) PM_EACH(asinh) PM_EACH(asinpi) PM_EACH(atanh) PM_EACH(atanpi)
PM_EACH(erf) PM_EACH(erfc) PM_EACH(lgamma) PM_EACH(logb) PM_EACH(tanpi) PM_EACH(tgamma)
PM_EACH2(atan2pi) PM_EACH2(maxmag) PM_EACH2(minmag) PM_EACH2(nextafter) PM_EACH2(remainder)
#endif

// Byte `n` of each word, times a positive factor from 2^-64 to 2^64. It is rounded like the plain product.
INLINE float16 pm_byte_times(uint16 words, int n, float factor)
{
#ifdef __FMA__
    // Under the exponent of 2^23 the bits count as a whole number. That saves the conversion, and half the shifts.
    const float unit = n % 2 ? factor * 0x1p-8f : factor, zero = -0x1p23f * unit;
    return as_float16((words >> n / 2 * 16 & 255u << n % 2 * 8) | 0x4b000000u) * unit + zero;
#else
    return bits(words, 8 * n, 8) * factor;
#endif
}

// x / divisor, for a constant whose reciprocal is `high + low` to 47 bits. That is several times faster than dividing,
// and gives the same float unless the quotient is tiny, or all but halfway between two floats.
INLINE float16 pm_divided(float16 x, float divisor, float high, float low)
{
#ifdef __FMA__
    const float16 rest = x * low;
    return x * high + rest;
#else
    return x / divisor;
#endif
}

// These two convert between a number and a float whose low 16 bits are a half. Narrowing rounds to the nearest.
PM_OVERLOADED float16 pm_from_half(float16 words)
{
    const short16 halves = pm_convert(as_int16(words), short16);
#if defined(__AVX512F__)
    return __builtin_ia32_vcvtph2ps512_mask(halves, (float16)0, 0xffff, 4);
#elif defined(__F16C__)
    return (float16)(__builtin_ia32_vcvtph2ps256(halves.lo), __builtin_ia32_vcvtph2ps256(halves.hi));
#else
    return vload_half16(0, (const half *)&halves);
#endif
}

PM_OVERLOADED float16 pm_to_half(float16 x)
{
    short16 halves;
#if defined(__AVX512F__)
    halves = __builtin_ia32_vcvtps2ph512_mask(x, 0, (short16)0, 0xffff);
#elif defined(__F16C__)
    halves = (short16)(__builtin_ia32_vcvtps2ph256(x.lo, 0), __builtin_ia32_vcvtps2ph256(x.hi, 0));
#else
    vstore_half16_rte(x, 0, (half *)&halves);
#endif
    return as_float16(pm_convert(as_ushort16(halves), uint16));
}

PM_OVERLOADED float pm_from_half(float word) { return pm_from_half((float16)word).s0; }
PM_OVERLOADED float pm_to_half(float x) { return pm_to_half((float16)x).s0; }
