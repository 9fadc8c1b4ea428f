#include "core/error.hpp"
#include "tests/filter/harness.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill::test {
namespace {

using PixelRule = std::function<Rgba(const Picture& in, int x, int y)>;

constexpr const char* kernel_macros = R"(
#define AT ((int2)(get_global_id(0), get_global_id(1)))
#define N (get_global_id(1) * get_global_size(0) + get_global_id(0))
)";

/// A kernel file that lives as long as this does.
struct KernelFile {
    Scratch scratch;
    std::string path;
    explicit KernelFile(const std::string& code) : path(scratch.write("kernel.cl", kernel_macros + code)) {}
};

void check_kernel(const std::string& code, const std::string& values, const PixelRule& rule,
                  double levels = 0) {
    const KernelFile file(code);
    for (const Way& way : both_storages) {
        for (const Size size : awkward_sizes) {
            INFO(way.name());
            const Picture in = noise(size);
            check_close(filtered({file.path + ' ' + values}, in, way),
                        paint(size, [&](int x, int y) { return rule(in, x, y); }), levels);
        }
    }
}

Rgba reversed_channels(const Picture& in, int x, int y) {
    const auto [r, g, b, a] = in.at(x, y);
    return {a, b, g, r};
}

Rgba in_levels(double r, double g, double b, double a) {
    return {r / 255, g / 255, b / 255, a / 255};
}

std::string refusal(const std::string& code, const std::string& values = "") try {
    filtered({KernelFile(code).path + ' ' + values}, noise({4, 4}));
    return "";
} catch (const UsageError& error) {
    return error.what();
}

} // namespace

TEST_CASE("a kernel for program_opencl runs on exactly the frame") {
    check_kernel(
        R"(const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        __kernel void k(__write_only image2d_t to, unsigned int frame, __read_only image2d_t from) {
            const int2 last = (int2)(get_global_size(0), get_global_size(1)) - 1;
            write_imagef(to, AT, read_imagef(from, edge, last - AT + (int2)(1 + frame, 0)));
        })",
        "", [](const Picture& in, int x, int y) { return in.at(in.size.width - x, in.size.height - 1 - y); });
}

TEST_CASE("images are read and written as integers, whatever their channel type") {
    check_kernel("kernel void k(read_only image2d_t a, write_only image2d_t b) { write_imageui(b, AT, "
                 "read_imageui(a, AT).wzyx); }",
                 "", reversed_channels);
}

TEST_CASE("buffers hold packed pixels, and the first of two writable ones is the input") {
    check_kernel("__kernel void k(__global uchar4 *a, __global uchar4 *b) { b[N] = a[N].wzyx; }", "",
                 reversed_channels);
    check_kernel("__kernel void k(__global float4 *a, __global const float4 *b) { a[N] = b[N].wzyx; }", "",
                 reversed_channels);
    check_kernel("__kernel void k(__global uchar4 *pixels) { pixels[N] = pixels[N].wzyx; }", "",
                 reversed_channels);
    check_kernel(R"(//! input b
        //! range width * 4, height
        __kernel void k(__global unsigned char *a, __global unsigned char *b, int stride, int bpp) {
            a[AT.y * stride + AT.x] = b[AT.y * stride + (AT.x ^ (bpp - 1))];
        })",
                 "", reversed_channels);
}

TEST_CASE("a kernel that never asks for dimension 1 gets a line of width times height") {
    check_kernel(
        R"(__kernel void k(__read_only image2d_t a, __write_only image2d_t b, int cols, uint height) {
            const int n = get_global_id(0);
            write_imageui(b, (int2)(n % cols, n / cols), (uint4)(n % 256, height, get_global_size(0) / cols, get_work_dim()));
        })",
        "", [](const Picture& in, int x, int y) {
            return in_levels((y * in.size.width + x) % 256, in.size.height, in.size.height, 1);
        });
}

TEST_CASE("other arguments are parameters, declared or not") {
    check_kernel(R"(//! param tint colour 1,2,3,4
        __kernel void k(__write_only image2d_t b, uchar4 tint, float3 v, short s, __constant int *list, int list_count) {
            write_imageui(b, AT, convert_uint4(tint) + (uint4)(v.z, -s, list[list_count - 1], list_count));
        })",
                 "v=1,2,30 s=-40 list=7,8,50",
                 [](const Picture&, int, int) { return in_levels(31, 42, 53, 7); });
}

TEST_CASE("work-groups share __local memory of the declared size") {
    check_kernel(R"(//! group 8, 4
        //! local tile 8 * 4
        __kernel void k(__read_only image2d_t a, __write_only image2d_t b, __local float4 *tile) {
            const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
            const int n = get_local_id(1) * 8 + get_local_id(0);
            tile[n] = read_imagef(a, edge, AT);
            barrier(CLK_LOCAL_MEM_FENCE);
            write_imagef(b, AT, tile[n ^ 7]);
        })",
                 "", [](const Picture& in, int x, int y) { return in.at(x ^ 7, y); });
}

TEST_CASE("channels=grey runs a one-channel kernel on the luma") {
    const PixelRule half_luma = [](const Picture& in, int x, int y) {
        const auto [r, g, b, a] = in.at(x + 1, y);
        const double value = (0.2126 * r + 0.7152 * g + 0.0722 * b) / 2;
        return Rgba{value, value, value, 1};
    };
    check_kernel(R"(__kernel void k(__read_only image2d_t a, __write_only image2d_t b, sampler_t s) {
            write_imagef(b, AT, (float4)(read_imagef(a, s, AT + (int2)(1, 0)).x / 2, 0, 0, 0));
        })",
                 "channels=grey", half_luma, 0.51);
    check_kernel("__kernel void k(__global float *a, __global float *b, int width) { b[N] = a[N + (AT.x + 1 "
                 "< width)] / 2; }",
                 "channels=grey", half_luma, 0.51);
}

TEST_CASE("pixels that a kernel leaves unwritten are black, also after other frames") {
    const KernelFile file(R"(__kernel void k(__read_only image2d_t a, __write_only image2d_t b, int index) {
        if (index == 0) write_imagef(b, AT, read_imagef(a, AT));
    })");
    for (const Way& way : both_storages)
        check_close(filtered({file.path}, {noise({9, 2}), noise({9, 2})}, way)[1],
                    paint({9, 2},
                          [](int, int) {
                              return Rgba{0, 0, 0, 1};
                          }),
                    0);
}

TEST_CASE("previous, previous_output and next stand for the frame itself at the ends") {
    const KernelFile kernel(
        R"(__kernel void k(image2d_t previous, image2d_t previous_output, image2d_t a, image2d_t next,
                                               __write_only image2d_t b, float time) {
        write_imagef(b, AT, (float4)(read_imagef(previous, AT).x, read_imagef(previous_output, AT).y,
                                     read_imagef(next, AT).z, time * 5));
    })");
    const KernelFile short_form(
        R"(Pixel k(Pixel p, Place at, Picture previous, Picture previous_output, Picture next, float time) {
        return rgba(load(previous, at.x, at.y).r, load(previous_output, at.x, at.y).g, load(next, at.x, at.y).b, time * 5);
    })");
    const Size size{19, 3};
    const std::vector in{noise(size, 1), noise(size, 2), noise(size, 3), noise(size, 4)};
    for (const KernelFile* file : {&kernel, &short_form}) {
        for (const Way& way : both_storages) {
            const auto out = filtered({"invert", file->path}, in, way);
            for (int n = 0; n < 4; ++n)
                check_close(out[n],
                            paint(size,
                                  [&](int x, int y) {
                                      return Rgba{1 - in[std::max(n - 1, 0)].at(x, y)[0],
                                                  1 - in[0].at(x, y)[1],
                                                  1 - in[std::min(n + 1, 3)].at(x, y)[2], n * 0.2};
                                  }),
                            0);
        }
    }
}

TEST_CASE("a further image is a picture file, and #include finds files beside the kernel") {
    const KernelFile file(R"(#include "beside.h"
        __kernel void k(__read_only image2d_t logo, __read_only image2d_t a, __write_only image2d_t b) {
            write_imagef(b, AT, (float4)(read_imagef(logo, CORNER).xy, read_imagef(a, AT).z, get_image_width(logo) / 255.0f));
        })");
    file.scratch.write("beside.h", "#define CORNER (int2)(0, 0)");
    const std::string logo = file.scratch.write("logo.ppm", "P6 2 1 255 abcdef");
    const Picture in = noise({5, 2});
    for (const Way& way : both_storages)
        check_close(
            filtered({file.path + " logo=" + logo}, in, way),
            paint(in.size, [&](int x, int y) { return in_levels('a', 'b', 255 * in.at(x, y)[2], 2); }), 0);
}

TEST_CASE("a file's kernels run as passes with their own sizes, or one is chosen") {
    const KernelFile file(R"(//! pass swap
        //! pass top size width, height / 2
        __kernel void swap(__global const uchar4 *a, __global uchar4 *b) { b[N] = a[N].wzyx; }
        __kernel void top(__read_only image2d_t a, __read_only image2d_t original, __write_only image2d_t b) {
            write_imagef(b, AT, (float4)(read_imagef(a, AT).xy, read_imagef(original, AT).zw));
        })");
    const Picture in = noise({18, 7});
    for (const Way& way : both_storages) {
        check_close(filtered({file.path}, in, way),
                    paint({18, 3},
                          [&](int x, int y) {
                              const auto [r, g, b, a] = in.at(x, y);
                              return Rgba{a, b, b, a};
                          }),
                    0);
        check_close(filtered({file.path + " kernel=swap"}, in, way),
                    paint(in.size, [&](int x, int y) { return reversed_channels(in, x, y); }), 0);
    }
}

TEST_CASE("a kernel that the buffer prelude cannot serve gets real images") {
    check_kernel(R"(typedef __write_only image2d_t Target;
        __kernel void k(image2d_t a, Target b) { write_imagef(b, AT, read_imagef(a, AT).wzyx); })",
                 "", reversed_channels);
    check_kernel(
        R"(float4 __attribute__((overloadable)) get(image2d_t a, sampler_t s) { return read_imagef(a, s, AT); }
        float4 __attribute__((overloadable)) get(image2d_t a, uint n) { return 0; }
        __kernel void k(image2d_t a, __write_only image2d_t b, sampler_t s) { write_imagef(b, AT, get(a, s).wzyx); })",
        "", reversed_channels);
}

TEST_CASE("behind the prelude, every sampler and query answers as real images do") {
    // The coordinates run well beyond the picture, and stay clear of the borders between pixels.
    const KernelFile file(
        R"(__kernel void k(__read_only image2d_t a, __write_only image2d_t b, sampler_t s, int unit) {
        const float2 at = convert_float2(AT) * 3.375f - convert_float2(get_image_dim(a)) - 1.0625f;
        const bool known = get_image_channel_order(a) == CLK_RGBA && get_image_channel_data_type(a) == CLK_UNORM_INT8;
        write_imagef(b, AT, read_imagef(a, s, unit ? at / (float2)(get_image_width(a), get_image_height(b)) : at) * known);
    })");
    const Picture in = noise({32, 16});
    for (const std::string filter : {"nearest", "linear"}) {
        for (const std::string mode :
             {"edge unit=0", "border unit=0", "edge,normalised unit=1", "border,normalised unit=1",
              "repeat,normalised unit=1", "mirror,normalised unit=1"}) {
            const std::string text = fmt::format("{} s={},{}", file.path, filter, mode);
            INFO(text);
            check_close(filtered({text}, in, {StorageChoice::buffer}),
                        filtered({text}, in, {StorageChoice::image}), filter == "linear" ? 1 : 0);
        }
    }
}

TEST_CASE("a kernel that cannot be called is refused with the cure") {
    const std::string two =
        "__kernel void a(__global uchar4 *p, float gain) {} __kernel void b(__global const uchar4 *p) {}";
    CHECK_THAT(refusal(two), Contains("kernel=NAME") && Contains("a, b"));
    CHECK_THAT(refusal(two, "kernel=a"), Contains("gain=1"));
    CHECK_THAT(refusal(two, "kernel=a gian=2"), Contains("did you mean 'gain'"));
    CHECK_THAT(refusal(two, "kernel=a gain=much"), Contains("'much' is not a number"));
    CHECK_THAT(refusal(two, "kernel=b"), Contains("nothing to write"));
    CHECK_THAT(refusal("__kernel void k(__global uchar4 *p, __local int *tile) {}"),
               Contains("//! local tile"));
    CHECK_THAT(refusal("Pixel k(Pixel p) {\nreturn q; }"),
               Contains("kernel.cl:5:8: error") && Contains("'q'"));
}

} // namespace pixelmill::test
