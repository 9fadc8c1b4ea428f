#include "filter/run/runner.hpp"
#include "tests/filter/scalar_comparison.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <fmt/core.h>

namespace pixelmill::test {
namespace {

/// A kernel on images, whose body starts on line 3 and has `at` and the pixel `p`, which is then written.
std::string image_kernel(const std::string& body, const std::string& more_arguments = "") {
    return fmt::format(
        "__kernel void k(__read_only image2d_t in, __write_only image2d_t out{}) {{\n"
        "const int2 at = (int2)(get_global_id(0), get_global_id(1)); float4 p = read_imagef(in, at);\n"
        "{}\nwrite_imagef(out, at, p);\n}}\n",
        more_arguments, body);
}

} // namespace

TEST_CASE("a vectorised kernel reads through every sampler as the scalar path does") {
    if (!can_vectorise())
        return;
    const Scratch scratch;
    const std::string path = scratch.write("k.cl", image_kernel(R"(
        const float2 place = (convert_float2(at) * (float2)(1.75f, 1.25f) - 9.125f) * scale;
        p.xy = read_imagef(in, s, place).xy;
        p.z = read_imagef(in, s, place + floor(p.xy * 4.0f) * scale).z;)",
                                                                ", sampler_t s, float scale"));
    for (const char* filtering : {"nearest", "linear"}) {
        for (const char* mode : {"edge scale=1", "border scale=1", "edge,normalised scale=0.0078125",
                                 "repeat,normalised scale=0.0078125", "mirror,normalised scale=0.0078125"}) {
            INFO(filtering << ',' << mode);
            check_like_scalar(fmt::format("{} s={},{}", path, filtering, mode), 1);
        }
    }
}

TEST_CASE("a vectorised kernel takes deep and grey images, and writes anywhere in them") {
    if (!can_vectorise())
        return;
    const Scratch scratch;
    const std::string path = scratch.write("k.cl", R"(
        __kernel void k(__read_only image2d_t in, __write_only image2d_t out) {
            const int x = get_global_id(0), y = get_global_id(1);
            const float4 p = read_imagef(in, (int2)(x - 3, y + 1)) * 0.5f + read_imagef(in, (int2)(x / 2, y)) * 0.25f;
            if (y % 2)
                write_imagef(out, (int2)(x + 2, y), p);
            else if (x % 3)
                write_imagef(out, (int2)(get_image_width(out) - x, y), p + read_imagef(in, (int2)(y, x)) * 0.25f);
        })");
    check_like_scalar(path, 0.01, 16);
    check_like_scalar(path + " channels=grey", 1);
}

TEST_CASE("vectorised buffer kernels read and write at any stride, and only in their active lanes") {
    if (!can_vectorise())
        return;
    const Scratch scratch;
    // The offset of 2^29 would leave the buffer by far, in the lanes that do not take that arm.
    check_like_scalar(scratch.write("k.cl", R"(//! range width * height
        __kernel void k(__global const uchar *in, __global uchar *out, __constant float *weights, int width, int height) {
            const size_t n = get_global_id(0);
            const int count = width * height, far = n % 5 ? 1 << 29 : 0;
            __global const ushort *pairs = (__global const ushort *)in;
            uint sum = in[n] + in[2 * n] + in[3 * n + 1] + pairs[n] + pairs[2 * (count - 1 - n)] + in[min((int)n + 9, count - 1)];
            if (n % 5 == 0)
                sum += in[4 * n + far] + 1000 / (1 - min(far, 1)) + (uint)weights[n % 3];
            if (n < count / 4)
                sum += in[16 * n + 2] + in[12 * n];
            out[n] = sum;
            ((__global ushort *)(out + 2 * count))[n] = sum * 77;
            if (sum & 1)
                out[2 * count - 1 - n] = sum >> 3;
        })") + " weights=3,50,700",
                      0);
}

TEST_CASE("vectorised built-in functions agree with the driver's") {
    if (!can_vectorise())
        return;
    const Scratch scratch;
    // Only the fraction of a result is kept, so that a small error shows.
    const std::vector<std::string> sums{
        "sin(a) + cos(b) + tan(c) + atan2(a, b) + exp(c) + log(d) + pow(d, c) + fmod(a, d) + hypot(a, b)",
        "tanh(a) + asin(c) + pow(c, 5.0f) + erf(a) + cbrt(b) + rsqrt(d) + pown(c, (int4)3) + ldexp(c, 2) + "
        "fract(a, &e) + e / 7 + "
        "fdim(a, b)",
        "mix(a, b, c) + smoothstep(0.1f, 0.9f, c) + normalize(a) + cross(a, c) + length(a.xyz) + "
        "distance(a.xy, b.zw) + "
        "radians(a) + copysign(c, b) + mad(a, c, b) + sincos(a, &e) + e + convert_float4(isless(a, b)) / 3"};
    for (const std::string& sum : sums) {
        INFO(sum);
        check_like_scalar(scratch.write("k.cl", image_kernel(fmt::format(R"(
            const float4 a = p * 9.0f - 4.1f, b = p.wzxy * 7.0f - 2.9f, c = p.yxwz * 0.98f, d = p.zwyx + 0.3f;
            float4 e;
            const float4 sum = {};
            p = fabs(sum * 4.0f - rint(sum * 4.0f)) * 2.0f;)",
                                                                         sum))),
                          1);
    }
}

TEST_CASE("a kernel that cannot be vectorised names the line that prevents it, and still runs") {
    if (!can_vectorise())
        return;
    const Scratch scratch;
    const std::vector<std::pair<std::string, std::string>> cases{
        {"barrier(CLK_GLOBAL_MEM_FENCE);", "k.cl:3: it calls barrier"},
        {"\n\n__local int shared[4];", "k.cl:5: it uses __local memory"},
        {"if (p.x > 2) goto done; done:;", "k.cl:3: it uses goto"},
        {"float a[2] = {0}, b[2] = {0};\n*(p.x > 0.5f ? a : b) = 1;",
         "k.cl:4: a pointer may point into more than one array"}};
    for (const auto& [body, reason] : cases) {
        const std::string path =
            scratch.write("k.cl", "//! group 1, 1\n#line 1 \"k.cl\"\n" + image_kernel(body));
        CHECK_THAT(vectorisation_of(path), Contains("not vectorised: ") && Contains(reason));
        check_close(filtered({path}, noise({17, 3})), noise({17, 3}), 0);
    }
}

TEST_CASE("a kernel that grows too long when it is inlined is left to the driver") {
    if (!can_vectorise())
        return;
    std::string functions = "int f0(int a) { return a * a + 1; }\n";
    for (int i = 1; i <= 24; ++i)
        functions +=
            fmt::format("__attribute__((noinline)) int f{0}(int a) {{ return f{1}(f{1}(a)); }}\n", i, i - 1);
    const Scratch scratch;
    const std::string path = scratch.write("k.cl", functions + image_kernel("if (p.x > 2) p.y = f24(at.x);"));
    CHECK_THAT(vectorisation_of(path), Contains("not vectorised: ") && Contains(" too "));
}

TEST_CASE("a kernel that touches only its own pixel is fused, and gives the same frames") {
    if (!can_vectorise())
        return;
    const Scratch scratch;
    const std::string own = scratch.write("own.cl", image_kernel("if (at.x % 7 == 3) return; p = p.zxyw;"));
    const std::string near = scratch.write("near.cl", image_kernel("p = read_imagef(in, at + 1);"));
    CHECK(vectorisation_of(own) == "vectorised, and fused with the steps before and after it");
    CHECK(vectorisation_of(near) == "vectorised, and fused with the steps after it");

    const Engine& cpu = engine(StorageChoice::buffer);
    const Frame rgba = to_frame(noise({33, 6}));
    const Frame input = apply(cpu, request_for(rgba.format, {}, pixels::yuv420), {rgba}).at(0);
    PlanRequest request = request_for(input.format, {own, own}, pixels::yuv420);
    const auto as_rgba = [&] {
        const Frame result = apply(cpu, request, {input}).at(0);
        return from_frame(apply(cpu, request_for(result.format, {}, pixels::rgba8), {result}).at(0));
    };
    const Picture fused = as_rgba();
    request.vectorise = false;
    check_close(fused, as_rgba(), 0);
}

} // namespace pixelmill::test
