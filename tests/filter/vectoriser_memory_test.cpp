#include "tests/filter/scalar_comparison.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <fmt/core.h>

namespace pixelmill::test {
namespace {

/// A kernel whose body has its pixel `p`, and the output as `count` words.
std::string kernel_on_words(const std::string& body) {
    return fmt::format(
        R"(__kernel void k(__global const uchar4 *in, __global uchar4 *out, int width, int height) {{
        const int x = get_global_id(0), y = get_global_id(1), count = width * height;
        const uchar4 p = in[y * width + x];
        volatile __global uint *words = (volatile __global uint *)out;
        {}
        }})",
        body);
}

} // namespace

TEST_CASE("vectorised atomics give the totals of the scalar path") {
    if (!can_vectorise())
        return;
    const Scratch scratch;
    // Only sums: for the kept words, for those beyond them, and for one word.
    check_like_scalar(scratch.write("k.cl", kernel_on_words(R"(
        atomic_inc(words + p.x % count);
        if (p.y > 99)
            atomic_sub(words + p.z * 9 % count, p.y);
        atomic_add(words + x / 64, p.y);
        if (p.z & 1)
            atomic_add(words + y * 7 % count, p.x);
        atomic_dec(words);)")),
                      0);

    check_like_scalar(scratch.write("k.cl", kernel_on_words(R"(
        if (count < 16 || p.z < 30)
            return;
        volatile __global int *numbers = (volatile __global int *)out;
        atomic_add(words, p.x);
        atomic_max(words + 1, as_uint(p) | 0xf0000000);
        atomic_min(words + 2, as_uint(p));
        atomic_max(numbers + 3, as_int(p) >> 4);
        atomic_min(numbers + 4, -p.x * 65793 - 0x1000000);
        atomic_or(words + 5, 1 << p.x % 19);
        atomic_and(words + 6, ~(1 << p.x % 5 + 24));
        atomic_xor(words + 7, as_uint(p));
        atomic_max(numbers + 8 + p.x % 4, p.y * x);
        // Each ticket is drawn once, whichever work item gets it.
        const uint ticket = atomic_inc(words + 12) & 0xffffff;
        atomic_add(words + 13, ticket * ticket);)")),
                      0);
}

TEST_CASE("a kernel that may wait for a lock is not vectorised") {
    if (!can_vectorise())
        return;
    const Scratch scratch;
    CHECK_THAT(vectorisation_of(scratch.write("k.cl", kernel_on_words("atomic_cmpxchg(words, 0, p.x);"))),
               Contains("not vectorised") && Contains("atomic_cmpxchg"));
}

TEST_CASE("vectorised kernels load and store halves, and whole pixels at any place") {
    if (!can_vectorise())
        return;
    const Scratch scratch;
    check_like_scalar(scratch.write("k.cl", R"(
        __kernel void k(__global const float4 *in, __global ushort4 *out, int width, int height) {
            const int x = get_global_id(0), y = get_global_id(1), n = y * width + x;
            __global const float4 *row = in + y * width;
            const float4 p = in[n] - row[clamp(x - 3, 0, width - 1)] + row[x / 2] - row[width - 1 - x] + in[y];
            const float2 q = ((__global const float2 *)in)[min(n + 5, width * height)] + vload2(x / 3, (__global const float *)row);
            __global half *halves = (__global half *)out;
            vstore_half4(p, n, halves);
            if (p.x > 0.5f)
                vstore_half2_rte(q + in[(int)(in[n].y * (width - 1))].zw, 2 * n, halves);
            vstore_half(vload_half4(n, halves).w + vloada_half3(n, halves).y * 1e-5f, 4 * n + 2, halves);
        })"),
                      0, 16);
}

TEST_CASE("vectorised kernels know their work-group") {
    if (!can_vectorise())
        return;
    const Scratch scratch;
    const std::string path = scratch.write("k.cl", R"(
        __kernel void k(__read_only image2d_t in, __write_only image2d_t out) {
            const int2 within = (int2)(get_local_id(0), get_local_id(1)), group = (int2)(get_group_id(0), get_group_id(1));
            const int2 at = group * (int2)(get_local_size(0), get_local_size(1)) + within;
            const uint4 p = read_imageui(in, group * 16 + within) / 4;
            write_imageui(out, at, p + (uint4)(within.x + get_num_groups(0), within.y + group.x, get_num_groups(1), 190));
        })");
    for (const char* group : {"", " group=7,3", " group=32,1"})
        check_like_scalar(path + group, 0);
}

TEST_CASE("a long kernel without branches, as a layer of a network is, is vectorised") {
    if (!can_vectorise())
        return;
    std::string body;
    for (int tap = 0; tap < 54; ++tap) {
        body += fmt::format("t = max(in[clamp(y + {}, 0, height - 1) * width + clamp(x + {}, 0, width - 1)] "
                            "- 0.{}f, 0.0f);\n",
                            tap % 3 - 1, tap / 3 % 3 - 1, tap / 9);
        for (const char channel : {'x', 'y', 'z', 'w'})
            body += fmt::format("sum += (float4)({0}1e-5f, -{0}3e-5f, {0}5e-5f, {0}7e-5f) * t.{1};\n",
                                tap + channel - 'v', channel);
    }
    const Scratch scratch;
    check_like_scalar(scratch.write("k.cl", fmt::format(R"(
        __kernel void k(__global const float4 *in, __global float4 *out, int width, int height) {{
            const int x = get_global_id(0), y = get_global_id(1);
            float4 t, sum = 0.3f;
            {}
            out[y * width + x] = sum;
        }})",
                                                        body)),
                      1);
}

} // namespace pixelmill::test
