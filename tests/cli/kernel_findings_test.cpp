// What `run` and `check` do with what a kernel's trial shows, and what `check` tells of a chain.
#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {
namespace {

/// `body` changes the pixel `p`.
std::string image_kernel(const Scratch& scratch, const std::string& body) {
    return scratch.write(
        "k.cl", "kernel void k(read_only image2d_t in, write_only image2d_t out) {\n"
                "int2 at = (int2)(get_global_id(0), get_global_id(1)); float4 p = read_imagef(in, at);\n" +
                    body + "\nwrite_imagef(out, at, p); }");
}

/// Filters a green pixel and a white one into out.png.
Result run_on_two_pixels(const Scratch& scratch, const std::string& filter) {
    return pixelmill({"run", scratch.write("in.ppm", std::string("P6 2 1 255 \0\xff\0\xff\xff\xff", 17)),
                      "-o", scratch / "out.png", "--overwrite", "-f", filter});
}

std::string rgba_bytes(const std::string& path) {
    return ffmpeg({"-i", path, "-pix_fmt", "rgba", "-f", "rawvideo", "-"});
}

} // namespace

TEST_CASE("a kernel on bytes that fills a part of its buffer is told which word it needs") {
    const auto [body, word] = GENERATE(table<const char*, const char*>(
        {{"b[n] = a[n];", "channels=grey"}, {"vstore3(vload3(n, a), n, b);", "channels=rgb"}}));
    const Scratch scratch;
    const std::string kernel = scratch.write(
        "k.cl",
        std::string("kernel void k(global uchar *a, global uchar *b) { size_t n = get_global_id(0); ") +
            body + "}");
    const Result refused = run_on_two_pixels(scratch, kernel);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.errors, Contains(word));
    CHECK(scratch.names() == Words{"in.ppm", "k.cl"});

    CHECK_THAT(run_on_two_pixels(scratch, kernel + ' ' + word).errors, !Contains("warning"));
    CHECK(rgba_bytes(scratch / "out.png").substr(4) == "\xff\xff\xff\xff");
}

TEST_CASE("a kernel that changes a quarter of its bytes in place gets a warning") {
    const Scratch scratch;
    const Result result = run_on_two_pixels(
        scratch, scratch.write("k.cl", "kernel void k(global uchar *a) { a[get_global_id(0)] ^= 255; }"));
    CHECK(result.status == 0);
    CHECK_THAT(result.errors, Contains("channels=grey"));
}

TEST_CASE("a keyer's alpha is kept, and a warning tells where it cannot be") {
    const Scratch scratch;
    const std::string keyer = image_kernel(scratch, "p.w = distance(p.xyz, (float3)(0, 1, 0)) > 0.02f;");
    CHECK_THAT(run_on_two_pixels(scratch, keyer).errors, !Contains("warning"));
    CHECK(rgba_bytes(scratch / "out.png")[3] == 0);
    CHECK_THAT(pixelmill({"run", scratch / "in.ppm", "-o", scratch / "out.jpg", "-f", keyer}).errors,
               Contains("alpha=keep"));
    CHECK_THAT(run_on_two_pixels(scratch, keyer + " alpha=drop").errors, !Contains("warning"));
    CHECK(rgba_bytes(scratch / "out.png")[3] == '\xff');
}

TEST_CASE("alpha that changes by accident is dropped with a warning, unless the filter says alpha=keep") {
    const Scratch scratch;
    const std::string kernel = image_kernel(scratch, GENERATE("p = 1.0f - p;", "p = (float4)p.x;"));
    CHECK_THAT(run_on_two_pixels(scratch, kernel).errors, Contains("alpha=keep"));
    CHECK(rgba_bytes(scratch / "out.png")[3] == '\xff');
    run_on_two_pixels(scratch, kernel + " alpha=keep");
    CHECK(rgba_bytes(scratch / "out.png")[3] == 0);
}

TEST_CASE("a kernel that needs whole tiles runs with group= on a picture that has them") {
    const Scratch scratch;
    const std::string kernel =
        scratch.write("k.cl", "kernel void k(global uchar4 *p, int w) { p[get_global_id(1) * w + "
                              "get_global_id(0)].x = get_local_id(0); }");
    const auto run_at = [&](const std::string& size) {
        return pixelmill({"run", "test:", "--input-option", "size=" + size, "--duration", "0.04", "-o",
                          "null", "-f", kernel + " group=16,16"});
    };
    CHECK(run_at("64x32").status == 0);
    CHECK_THAT(run_at("64x34").errors, Contains("out of bounds on a 64x34"));
}

TEST_CASE("check describes each pass of a chain, counts NaNs, and saves the passes") {
    const Scratch scratch;
    const std::string kernel = image_kernel(scratch, "p.x = sqrt(0.5f - p.x);");
    const std::string picture = scratch.write("in.ppm", "P6 2 1 255 aaa\xf0\xf0\xf0");
    const Result result = pixelmill({"check", "-f", "invert", "-f", kernel + " size=1,1 group=1,1", picture,
                                     "--save-passes", scratch / "passes"});
    INFO(result.errors);
    CHECK(result.status == 0);
    CHECK_THAT(result.output, Contains("  size 2x1, ") && Contains("  size 1x1, range 1x1, group 1x1, ") &&
                                  Contains("NaN in 1 pixels, first at 0,0"));
    CHECK(rgba_bytes(scratch / "passes/1-invert.png") == "\x9e\x9e\x9e\xff\x0f\x0f\x0f\xff");
    CHECK(rgba_bytes(scratch / "passes/2-k.png") == std::string("\0\x9e\x9e\xff", 4));
}

TEST_CASE("check shows a later frame, after the frames before it") {
    const Scratch scratch;
    ffmpeg({"-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "1x1", "-i", scratch.write("in.rgb", "aaabbbccc"),
            "-c:v", "png", scratch / "in.mov"});
    const std::string delay = scratch.write(
        "k.cl", "Pixel k(Pixel p, Place at, Picture previous) { return load(previous, at.x, at.y); }");
    CHECK_THAT(
        pixelmill({"check", delay, "invert", scratch / "in.mov", "--frame", "2", "--pixel", "0,0"}).output,
        Contains("before 0,0: RGBA 99 ") && Contains("after  0,0: RGBA 157 ") && Contains("NaN in 0 pixels"));
    CHECK_THAT(pixelmill({"check", "invert", scratch / "in.mov", "--frame", "3"}).errors,
               Contains("is number 2"));
}

} // namespace pixelmill::test
