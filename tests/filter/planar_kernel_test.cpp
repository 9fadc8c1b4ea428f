// Kernels that take each colour in a plane of its own.
#include "tests/filter/harness.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {
namespace {

constexpr Size planar_size{37, 6};

/// The kernel's body has the number `n` of its pixel.
Picture run_planar(const std::string& arguments, const std::string& body, const std::string& words,
                   const Way& way = {}) {
    const Scratch scratch;
    const std::string code =
        "kernel void k(" + arguments + ") { const int n = get_global_id(0); " + body + " }";
    return filtered({scratch.write("k.cl", code) + ' ' + words}, noise(planar_size), way);
}

Picture mapped_noise(const std::function<Rgba(const Rgba&)>& rule) {
    const Picture in = noise(planar_size);
    return paint(in.size, [&](int x, int y) { return rule(in.at(x, y)); });
}

} // namespace

TEST_CASE("channels=planar gives each colour a buffer, and leaves unwritten pixels black") {
    for (const Way& way : both_storages)
        check_close(
            run_planar(
                "global const float *r, global const float *g, global const float *b, global float *x, "
                "global float *y, global float *z",
                "x[n] = 2 * b[n]; y[n] = r[n]; if (g[n] > 0.5f) z[n] = g[n];", "channels=planar", way),
            mapped_noise([](const Rgba& p) {
                return Rgba{2 * p[2], p[0], p[1] > 0.5 ? p[1] : 0, 1};
            }),
            0);
}

TEST_CASE("writable planes are inputs and outputs by their names or their order, or are changed in place") {
    const Picture rotated = mapped_noise([](const Rgba& p) { return Rgba{p[1], p[2], p[0], 1}; });
    check_close(run_planar("global uchar *r, global uchar *r_out, global uchar *g, global uchar *g_out, "
                           "global uchar *b, global uchar *b_out",
                           "r_out[n] = g[n]; g_out[n] = b[n]; b_out[n] = r[n];", "channels=planar"),
                rotated, 0);
    check_close(run_planar("global uchar *r, global uchar *g, global uchar *b, global uchar *x, global uchar "
                           "*y, global uchar *z",
                           "x[n] = g[n]; y[n] = b[n]; z[n] = r[n];", "channels=planar"),
                rotated, 0);
    check_close(run_planar("global int *r, global int *g, global int *b, global int *a", "r[n] = a[n];",
                           "channels=planar"),
                mapped_noise([](const Rgba& p) {
                    return Rgba{p[3], p[1], p[2], p[3]};
                }),
                0);
}

TEST_CASE("one planar buffer holds the colours one after the other") {
    check_close(run_planar("global const uchar *a, global uchar *b, int width, int height, int channels",
                           "b[n] = a[(n + width * height) % (width * height * channels)];",
                           "channels=planar range=width*height*3"),
                mapped_noise([](const Rgba& p) {
                    return Rgba{p[1], p[2], p[0], 1};
                }),
                0);
}

TEST_CASE("only the input or the output may be planar") {
    check_close(run_planar("global uchar *r, global uchar *g, global uchar *b, global uchar *level",
                           "level[n] = b[n];", "channels=planar,grey"),
                mapped_noise([](const Rgba& p) {
                    return Rgba{p[2], p[2], p[2], 1};
                }),
                0);
    check_close(run_planar("global uchar4 *pixels, global uchar *x, global uchar *y, global uchar *z",
                           "x[n] = pixels[n].w; y[n] = pixels[n].z; z[n] = pixels[n].y;", "channels=planar"),
                mapped_noise([](const Rgba& p) {
                    return Rgba{p[3], p[2], p[1], 1};
                }),
                0);
}

TEST_CASE("a kernel with planes is told what to add") {
    const std::string three =
        "global const uchar *r, global const uchar *g, global const uchar *b, global uchar *out";
    CHECK_THROWS_WITH(run_planar(three, "", "channels=grey"), Contains("add channels=planar"));
    CHECK_THROWS_WITH(run_planar(three, "", "channels=planar"), Contains("channels=planar,grey"));
    CHECK_THROWS_WITH(run_planar(three, "", "channels=planar b=1"), Contains("one, three or four buffers"));
}

} // namespace pixelmill::test
