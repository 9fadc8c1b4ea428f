// The functions of GLSL that OpenCL C lacks, for the kernels that pipeline/compiler/glsl writes. It follows
// image_buffers.cl. Those kernels keep every integer in a uint.

#define PM_GLSL static inline __attribute__((always_inline))

// With a NaN, they give their second argument.
PM_GLSL float pm_lesser(float a, float b) { return a < b ? a : b; }
PM_GLSL float pm_greater(float a, float b) { return a > b ? a : b; }

PM_GLSL float pm_smoothstep(float low, float high, float x)
{
    const float t = pm_lesser(pm_greater((x - low) / (high - low), 0.0f), 1.0f);
    return t * t * (3.0f - 2.0f * t);
}

// One component. `cosine` is the product of the whole incident vector and the whole normal.
PM_GLSL float pm_refract(float incident, float normal, float eta, float cosine)
{
    const float k = 1.0f - eta * eta * (1.0f - cosine * cosine);
    return k < 0.0f ? 0.0f : eta * incident - (eta * cosine + sqrt(k)) * normal;
}

PM_GLSL uint pm_to_unsigned(float x) { return (uint)pm_lesser(pm_greater(x, 0.0f), 0x1.fffffep31f); }

// A division by zero has no defined result in GLSL, but must not stop a CPU.
PM_GLSL uint pm_divide(uint a, uint b) { return a / (b == 0 ? 1 : b); }
PM_GLSL uint pm_remainder(uint a, uint b) { return a - pm_divide(a, b) * b; }
PM_GLSL uint pm_divide_signed(uint a, uint b) { return b + 1 <= 1 ? a * b : (uint)((int)a / (int)b); }

// With the sign of `b`.
PM_GLSL uint pm_modulo_signed(uint a, uint b)
{
    const uint rest = a - pm_divide_signed(a, b) * b;
    return (rest != 0) & ((int)(rest ^ b) < 0) ? rest + b : rest;
}

// The texel that stands for one beyond a texture's border.
PM_GLSL uint pm_repeat(uint index, uint size) { return pm_modulo_signed(index, size); }

PM_GLSL uint pm_mirror(uint index, uint size)
{
    const uint place = pm_modulo_signed(index, 2 * size);
    return place < size ? place : 2 * size - 1 - place;
}

PM_GLSL uint pm_low_bits(uint count) { return count < 32 ? (1u << count) - 1 : ~0u; }
PM_GLSL uint pm_extract_bits(uint word, uint first, uint count) { return word >> first & pm_low_bits(count); }

PM_GLSL uint pm_extract_signed_bits(uint word, uint first, uint count)
{
    return count == 0 ? 0 : (int)(word << (32 - first - count)) >> (32 - count);
}

PM_GLSL uint pm_insert_bits(uint word, uint bits, uint first, uint count)
{
    return bitselect(word, bits << first, pm_low_bits(count) << first);
}

PM_GLSL uint pm_lowest_bit(uint word) { return 31 - clz(word & -word); }
PM_GLSL uint pm_highest_signed_bit(uint word) { return 31 - clz((int)word < 0 ? ~word : word); }

PM_GLSL uint pm_reverse_bits(uint word)
{
    uint reversed = 0;
    for (int bit = 0; bit < 32; bit++)
        reversed = reversed << 1 | (word >> bit & 1);
    return reversed;
}

// One field of packUnorm4x8 and its relatives.
PM_GLSL uint pm_to_unorm(float x, uint count) { return (int)rint(clamp(x, 0.0f, 1.0f) * pm_low_bits(count)); }
PM_GLSL uint pm_to_snorm(float x, uint count) { return (int)rint(clamp(x, -1.0f, 1.0f) * pm_low_bits(count - 1)); }

PM_GLSL uint pm_to_binary16(float x, uint count)
{
    ushort bits;
    vstore_half(x, 0, (half *)&bits);
    return bits;
}

PM_GLSL float pm_from_unorm(uint word, uint first, uint count)
{
    return (float)pm_extract_bits(word, first, count) / pm_low_bits(count);
}

PM_GLSL float pm_from_snorm(uint word, uint first, uint count)
{
    return pm_greater((float)(int)pm_extract_signed_bits(word, first, count) / pm_low_bits(count - 1), -1.0f);
}

PM_GLSL float pm_from_binary16(uint word, uint first, uint count)
{
    const ushort bits = word >> first;
    return vload_half(0, (const half *)&bits);
}
