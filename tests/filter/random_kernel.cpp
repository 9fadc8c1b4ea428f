#include "tests/filter/random_kernel.hpp"

#include <map>
#include <random>
#include <vector>

namespace pixelmill::test {
namespace {

using Choices = std::vector<std::string_view>;

// In a rule, `$X` stands for a random choice from the rule X, and `@` for a number that is new each time the
// rule is used. The first choices of a rule, up to `simple`, are those that end the recursion.
struct Rule {
    std::size_t simple;
    Choices choices;
};

const std::map<char, Rule>& grammar() {
    static const std::map<char, Rule> rules{
        {'n', {7, {"0", "1", "2", "3", "5", "8", "13"}}},
        {'o', {5, {"-2", "-1", "0", "1", "17"}}},
        {'+', {6, {"+", "-", "*", "^", "|", "&"}}},
        {'<', {6, {"<", ">", "<=", ">=", "==", "!="}}},
        {'t', {8, {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"}}},
        {'m', {7, {"min", "max", "abs_diff", "hadd", "rhadd", "add_sat", "sub_sat"}}},
        {'r', {5, {"floor", "ceil", "trunc", "rint", "round"}}},
        {'w', {5, {"xyzw", "wzyx", "xxzz", "yzwx", "wwww"}}},
        {'p', {5, {"xy", "wx", "hi", "odd", "zy"}}},
        {'a', {9, {"a", "a", "b", "b", "c", "s.first", "v.y", "list[$n % 6]", "s.rest[1]"}}},
        // The same in all lanes, unless it was assigned in a varying branch.
        {'K',
         {6,
          {"$nu", "(uint)y", "(uint)width", "k", "k", "i", "($K $+ $K)", "TABLE[$K & 7]",
           "($K > $K ? $K : $K)"}}},
        // Steps evenly across the lanes.
        {'L',
         {3, {"(uint)x", "run", "run", "($L + $K)", "($K - $L)", "($L * $nu)", "($L + $L)", "($L << 1)"}}},
        {'U',
         {7,
          {"$a",
           "$a",
           "$a",
           "$K",
           "$L",
           "(uint)s.small",
           "(uint)bytes.z",
           "($U $+ $U)",
           "($U $+ $U)",
           "($U >> $U)",
           "($U << $n)",
           "(~$U)",
           "($C ? $U : $U)",
           "(uint)($C)",
           "(uint)($t)$U",
           "(uint)((int)$U >> $n)",
           "($U / 7u)",
           "(uint)((int)$U % 10)",
           "(a & 3 ? $U / (a & 3) : $U)",
           "($U % ($U | 1))",
           "(uint)((short)$U / (((int)($U & 6)) - 3))",
           "(uint)((ulong)$U * $U >> 19)",
           "(uint)((long)(int)$U * 77777 / (long)($U | 1))",
           "TABLE[$U & 7]",
           "(uint)SHORTS[$U % 3].x",
           "WEIGHTS[$U % 3]",
           "(uint)BYTES[$U % 70]",
           "as_uint(vload4(0, BYTES + $U % 60))",
           "$I",
           "list[$U % 6]++",
           "as_uint(sums[$U % 5].y)",
           "pairs[$K % 3].y",
           "(as_uint($M) >> 2)",
           "half_bits($F / 7.0f)",
           "as_uint((float)$U / 255.0f)",
           "as_uint($F / 49.0f)",
           "as_uint(half_value($U & 0xbfff))",
           "list[$U % 6]",
           "list[$K % 6]",
           "large[$U % 40]",
           "(uint)$m($U, $U)",
           "(uint)$m((int)$U, (int)$U)",
           "(uint)$m((char)$U, (char)$U)",
           "(uint)$m((ushort)$U, (ushort)$U)",
           "rotate($U, $U)",
           "popcount($U)",
           "clz($U)",
           "mul_hi($U, $U)",
           "(uint)convert_$t_sat((int)$U)",
           "(uint)convert_$t_sat_rte($F * 9.0f)",
           "(uint)(int)($F * $F + $F)",
           "($V).z",
           "as_uint(convert_uchar4($V))",
           "select($U, $U, $U & 1)",
           "$R",
           "$R",
           "$R",
           "$H"}}},
        {'I',
         {6,
          {"(uint)get_local_id(0)", "(uint)get_group_id(0)", "(uint)get_local_id($U & 1)",
           "(uint)(get_group_id(1) + get_num_groups(0))",
           "(uint)(get_group_id(0) * get_local_size(0) + get_local_id(0))",
           "(uint)(get_group_id(0) * 16 + get_local_id(0))"}}},
        // Both paths have the same formulas. ANY is never a constant, which compilers would work out more
        // exactly.
        {'M',
         {9,
          {"exp(-ANY($U))", "log(ANY($U))", "sin(ANY($U) * 4e4f)", "cos(ANY($U))", "tanh(ANY($U))",
           "atan2(ANY($U), ANY($U) - 9)", "pow(ANY($U), ANY($U) - 3)", "acos(ANY($U) / 64)",
           "cbrt(ANY($U))"}}},
        {'R',
         {3,
          {"read_clamped(x + $o, y + $o)", "read_or_zero(x + $o, y + $o)", "read_clamped(width - 1 - x, y)",
           "read_or_zero((int)($U % 40) - 4, (int)($U % 8) - 1)", "read_clamped(x / 3 + $o, (int)($K & 7))",
           "read_or_zero((int)$L, y)", "read_clamped((int)($K & 31), y)", "read_clamped((int)$I, y)",
           "read_clamped(x + (int)i, y)", "read_or_zero(x % 48, x / 48)"}}},
        {'F',
         {3,
          {"f", "($n.25f)", "((int)($U & 255) * 0.25f - 32.0f)", "fmin($F, $F)", "max($F, $F)", "fabs($F)",
           "(-$F)", "$r($F)", "clamp($F + $F, -9.0f, 20.5f)", "floor(sqrt(fabs($F)))", "trunc($F / 3.0f)",
           "sign($F)", "step($F, $F)", "($C ? $F : $F)", "(float)floor($F * 0.5)", "fmod($F, 3.0f)",
           "floor(dot((float2)($F, $F), (float2)(0.25f, -0.5f)))"}}},
        {'V',
         {2,
          {"v.$w", "(uint4)($U)", "(uint4)($U, v.$p, $U)", "($V $+ $V)", "($V >> ($U & 7))",
           "($V > $V ? $V : $V)", "as_uint4($V $< $V)", "convert_uint4(bytes $+ as_uchar4($U))",
           "min($V, $U)", "as_uint4(convert_int4(as_char4($U) >> (char)2))",
           "as_uint4(($V > 9u) && ($V < $V))"}}},
        {'C',
         {5,
          {"($U & 1)", "($U & 15) $< $nu", "($K & 3) $< 1u", "x $< $n", "($U & 31) == 0",
           "(int)$U $< (int)$U", "$F $< $F", "($C && $C)", "($C || $C)", "!($C)", "any($V < 99u)",
           "all($V > 99u)"}}},
        {'S',
         {12,
          {"$a = $U;",
           "$a $+= $U;",
           "$a += $U;",
           "k = $K;",
           "run = $L;",
           "f = $F;",
           "v = $V;",
           "v.$p = ($V).$p;",
           "list[$U % 6] += $U;",
           "large[$U % 40] ^= $U; pairs[$U % 3].yx += pairs[$U % 3];",
           "s.small += $U; bytes.$p -= (uchar)$U; c++;",
           "if ($C) { $J }",
           "sums[$U % 5] += (float3)($F, $F, 1.0f); pairs[$U % 3].x += $U;",
           "if ($C) { list[$K % 6] = $U; sums[$n % 5].z++; }",
           "{ uint own[4] = {a, b}; if ($C) own[$U & 3] = $U; $S own[$K & 3] += $U; a += own[$U & 3]; }",
           "{ int n = $K % 6; for (; n > 0 && list[n - 1] > a; n--) list[n] = list[n - 1]; list[n] = a; }",
           "if ($C) { $B }",
           "if ($C) { $B } else { $B }",
           "if ($C) { $B } else { $B $J }",
           "if ($C) { $B $J } else if ($C) { $B }",
           "for (uint i = 0; i < 3; i++) { #$B }",
           "for (uint i = 0, n@ = $K & 3; i < n@; i++) { #$B }",
           "for (uint i = $U & 3; i < 4; ++i) { #$B } ",
           "{ uint i = 0; while (i++ < 5 && $C) { #$B } k += i; }",
           "{ uint i = 0; do { #$B } while (++i < 4 && $C); b += i; }",
           "{ uint i = 0; for (;; run += 2) { if (++i > 90 || $C) break; #$S } a ^= i; }",
           "switch ($U & 3) { case 0: $S case 2: $S break; default: $S break; case 1: $S }",
           "switch ($K % 3) { case 1: { $B } break; case 0: $S }",
           "exchange(&a, &list[$U % 6]);",
           "{ State other = s; other.first += $U; if ($C) s = other; }",
           "{ uint *p = list + $K % 3; if ($C) p += 2; *p++ ^= $U; a += *p; }"}}},
        {'B', {3, {"$S", "$S $S", "$S $S $S"}}},
    };
    return rules;
}

/// How the kernel takes its pictures. Each defines FETCH, which gives a pixel inside the picture as a uint,
/// and STORE.
const Choices picture_forms{
    R"(#define SOURCE __read_only image2d_t in
#define TARGET __write_only image2d_t out
#define FETCH(x, y) as_uint(convert_uchar4(read_imageui(in, (int2)(x, y))))
#define STORE(word) write_imageui(out, (int2)(x, y), convert_uint4(as_uchar4(word)))
__constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE, border = CLK_ADDRESS_CLAMP;
#define read_clamped(x, y) as_uint(convert_uchar4(read_imageui(in, edge, (int2)(x, y))))
#define read_or_zero(x, y) as_uint(convert_uchar4(read_imageui(in, border, (int2)(x, y)))))",
    R"(#define SOURCE __global const uchar4 *in
#define TARGET __global uchar4 *out
#define FETCH(x, y) as_uint(in[y * width + x])
#define STORE(word) out[(size_t)y * width + x] = as_uchar4(word))",
    R"(#define SOURCE __global const uchar *in
#define TARGET __global uchar *out
#define FETCH(x, y) (in[(y * width + x) * 4] | in[(y * width + x) * 4 + 1] << 8 | vload2(y * width + x, in + 2 * (y * width + x) + 2).x << 16)
#define STORE(word) for (int n = 0; n < 4; n++) out[4 * (y * width + x) + n] = (word) >> 8 * n)",
    R"(#define SOURCE __global const float4 *in
#define TARGET __global float4 *out
#define FETCH(x, y) as_uint(convert_uchar4_sat_rte(in[y * width + x] * 255.0f))
#define STORE(word) out[y * width + x] = convert_float4(as_uchar4(word)) / 255.0f)",
    R"(#define SOURCE __global const ushort4 *in
#define TARGET __global ushort4 *out
#define FETCH(x, y) as_uint(convert_uchar4(in[y * width + x] >> (ushort)8))
#define STORE(word) out[y * width + width - 1 - x] = convert_ushort4(as_uchar4(word)) * (ushort)257)"};

const Choices id_forms{
    "const int x = get_global_id(0), y = get_global_id(1);",
    "const int x = get_global_id(0), y = get_global_id(1);",
    "const int x = get_global_id(0) % width, y = get_global_id(0) / width;",
    "const int x = get_group_id(0) * get_local_size(0) + get_local_id(0), y = get_global_id(1);"};

constexpr std::string_view shared_code = R"(
#ifndef read_clamped
uint fetch_or_zero(SOURCE, int width, int height, int x, int y)
{
    if (x < 0 || y < 0 || x >= width || y >= height)
        return 0;
    return FETCH(x, y);
}
uint fetch(SOURCE, int width, int x, int y) { return FETCH(x, y); }
#define read_or_zero(x, y) fetch_or_zero(in, width, height, x, y)
#define read_clamped(x, y) fetch(in, width, clamp(x, 0, width - 1), clamp(y, 0, height - 1))
#endif
typedef struct { uint first; uchar small; uint rest[2]; } State;
__constant uint TABLE[8] = {3, 1, 4, 1, 5, 0x92653589, 7, 9};
__constant short2 SHORTS[] = {(short2)(-2, 1), (short2)(7, 1000), (short2)(-32768, 8)};
__constant uchar BYTES[70] = {9, 200, 31, 4, 77, 6, [33] = 8, 90, [63] = 1, 2, 3, [69] = 255};
#define ANY(word) ((((word) ^ FETCH(x, y)) & 255) * 0.25f)
uint half_bits(float x) { ushort bits; vstore_half(x, 0, (half *)&bits); return bits; }
float half_value(ushort bits) { return vload_half(0, (const half *)&bits); }
void exchange(uint *one, uint *other) { const uint kept = *one; *one = *other + 1; *other = kept; }
#define VARIABLES \
    const uint WEIGHTS[3] = {7, 11, 13}, i = 1; \
    uint b = x * 7 + y, c = 5, k = height, run = x, list[6] = {a, 1, 2}, large[40] = {a >> 3}; \
    uint2 pairs[3] = {(uint2)(a, b)}; \
    float3 sums[5] = {(float3)0.5f}; \
    State s = {a >> 8, a, {0, 4}}; \
    uint4 v = (uint4)(a, x, y, 6); \
    uchar4 bytes = as_uchar4(a); \
    float f = (a & 63) * 0.25f;
#define MIX(sum, value) (((sum) ^ (sum) >> 15) * 0x2c1b3c6du + (value))
uint mix4(uint sum, uint4 v) { sum = MIX(sum, v.x); sum = MIX(sum, v.y); sum = MIX(sum, v.z); return MIX(sum, v.w); }
#define DIGEST mix4(mix4(mix4(a + 3 * b + 5 * c, v), (uint4)(k, run, (int)(4 * f), as_uint(bytes))), \
    (uint4)(s.first + s.small, s.rest[1], list[0] + 3 * list[1] + 5 * list[2] + 7 * list[3] + list[4] - list[5], large[0] + 3 * large[39] + pairs[0].x + 5 * pairs[2].y)) \
    + (int)(4 * (sums[0].x + sums[1].z + sums[4].y))
)";

class KernelGenerator {
public:
    explicit KernelGenerator(unsigned seed) : seed_(seed), random_(seed) {}

    std::string kernel() {
        std::string text =
            std::string(picture_forms[seed_ % picture_forms.size()]) + std::string(shared_code);
        exit_ = "return a ^ k;";
        text += "uint helper(SOURCE, int width, int height, int x, int y, uint a)\n{\nVARIABLES\n";
        text += expand("$S\n$S\n", {2, 2}) + "return DIGEST;\n}\n";

        exit_ = "const uint early = a + b; STORE(early); return;";
        helper_calls_ = 2;
        text += "__kernel void random(SOURCE, TARGET, int width, int height)\n{\n";
        text += id_forms[random_() % id_forms.size()];
        // A range is rounded up to whole work-groups.
        text += "\nif (x >= width || y >= height)\nreturn;\n";
        text += "uint a = FETCH(x, y);\nVARIABLES\n";
        // A short kernel is also fused.
        for (unsigned count = 1 + random_() % 6; count > 0; --count)
            text += expand("$S\n", {3, 2});
        return text + "const uint result = DIGEST;\nSTORE(result);\n}\n";
    }

private:
    struct Depth {
        int statements;
        int expressions;
        bool in_loop = false;
    };

    std::string choose(char symbol, Depth depth) {
        if (symbol == 'J') {
            const auto kind = random_() % 8;
            return !depth.in_loop || kind == 0 ? (kind < 2 ? exit_ : "c++;")
                   : kind < 5                  ? "break;"
                                               : "continue;";
        }
        if (symbol == 'H')
            return expand(helper_calls_-- > 0 ? "helper(in, width, height, x, y, $U)" : "$U", depth);
        const Rule& rule = grammar().at(symbol);
        const bool is_statement = symbol == 'S';
        int& left = is_statement ? depth.statements : depth.expressions;
        const std::size_t count = left > 0 ? rule.choices.size() : rule.simple;
        left -= is_statement || (symbol != 'B' && symbol != 'C') || random_() % 2 ? 1 : 0;
        depth.expressions = is_statement || symbol == 'B' ? 2 : depth.expressions;
        return expand(rule.choices[random_() % count], depth);
    }

    /// After a `#`, the text is inside a loop.
    std::string expand(std::string_view pattern, Depth depth) {
        const int number = names_++;
        std::string text;
        for (std::size_t i = 0; i < pattern.size(); ++i) {
            if (pattern[i] == '$')
                text += choose(pattern[++i], depth);
            else if (pattern[i] == '@')
                text += std::to_string(number);
            else if (pattern[i] == '#')
                depth.in_loop = true;
            else
                text += pattern[i];
        }
        return text;
    }

    unsigned seed_;
    std::mt19937 random_;
    std::string exit_; ///< Leaves the function that is being written.
    int helper_calls_ = 0;
    int names_ = 0;
};

} // namespace

std::string random_kernel(unsigned seed) {
    return KernelGenerator(seed).kernel();
}

} // namespace pixelmill::test
