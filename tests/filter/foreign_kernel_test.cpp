// Kernels that were written for other hosts, and the words that let them run unedited.
#include "core/error.hpp"
#include "core/text.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/preset.hpp"
#include "tests/filter/harness.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill::test {
namespace {

/// Wider than a vector of lanes, and no multiple of one.
constexpr Size foreign_size{37, 6};

Picture run_foreign(const std::string& code, const std::string& words = "", const Way& way = {}) {
    const Scratch scratch;
    return filtered({scratch.write("k.cl", code) + ' ' + words}, noise(foreign_size), way);
}

void check_foreign(const std::string& code, const std::string& words,
                   const std::function<Rgba(const Rgba&)>& rule, double levels = 0) {
    const Picture in = noise(foreign_size);
    for (const Way& way : both_storages) {
        INFO(code << ' ' << words << ' ' << way.name());
        check_close(run_foreign(code, words, way),
                    paint(in.size, [&](int x, int y) { return rule(in.at(x, y)); }), levels);
    }
}

/// The first pixel, from 0 to 255.
std::array<long, 4> first_levels(const Picture& picture) {
    const auto [r, g, b, a] = picture.at(0, 0);
    return {std::lround(255 * r), std::lround(255 * g), std::lround(255 * b), std::lround(255 * a)};
}

std::string fill_kernel(const std::string& arguments, const std::string& colour) {
    return "kernel void k(global uchar4 *out" + arguments + ") { out[get_global_id(0)] = (uchar4)(" + colour +
           "); }";
}

FilterFile foreign_file(const std::string& lines) {
    const std::string text =
        lines + "\nkernel void blur(global uchar4 *image, local int *tile, float gain) {}";
    return {SourceText::from_text("k.cl", text), false};
}

} // namespace

TEST_CASE("code with the spaces of a web page compiles") {
    CHECK(first_levels(run_foreign(
              "\u00a0//!\u00a0param n int 7\n#define\u00a0A\u20031\n\u200bkernel\u00a0void\u202fk(global "
              "uchar4 *out, int n)"
              "{\u00a0out[get_global_id(0)] = (uchar4)(A, n, 3, 4); }")) == std::array<long, 4>{1, 7, 3, 4});
}

TEST_CASE("channels=grey makes a buffer of bytes or ints one level a pixel") {
    for (const char* type : {"uchar", "int"})
        check_foreign(
            fmt::format("kernel void k(global {0} *a, global {0} *b, int channels) {{ b[get_global_id(0)] = "
                        "255 * channels - a[get_global_id(0)]; }}",
                        type),
            "channels=grey",
            [](const Rgba& p) {
                const double level = 1 - (0.2126 * p[0] + 0.7152 * p[1] + 0.0722 * p[2]);
                return Rgba{level, level, level, 1};
            },
            0.51);
}

TEST_CASE("RGB pixels lie in three bytes, a struct or a vector of three") {
    const auto swapped = [](const Rgba& p) { return Rgba{p[2], p[1], p[0], 1}; };
    check_foreign("kernel void k(global uchar *a, global uchar *b) { vstore3(vload3(get_global_id(0), "
                  "a).zyx, get_global_id(0), b); }",
                  "channels=rgb", swapped);
    check_foreign("typedef struct { uchar r, g, b; } P;\nkernel void k(global P *a, global P *b) { size_t n "
                  "= get_global_id(0); b[n].r = a[n].b; b[n].g = a[n].g; b[n].b = a[n].r; }",
                  "channels=rgb", swapped);
    check_foreign("kernel void k(global uchar3 *a, global uchar3 *b) { b[get_global_id(0)] = "
                  "a[get_global_id(0)].zyx; }",
                  "", swapped);
    check_foreign("kernel void k(global uchar *a, global uchar *b) { b[get_global_id(0)] = a[3 * "
                  "get_global_id(0) + 1]; }",
                  "channels=rgb,grey", [](const Rgba& p) {
                      return Rgba{p[1], p[1], p[1], 1};
                  });
}

TEST_CASE("pointers to ints are pictures, unless there are others") {
    check_foreign("kernel void k(global int *dst, global int *src) { dst[get_global_id(0)] = "
                  "src[get_global_id(0)] ^ 255; }",
                  "", [](const Rgba& p) {
                      return Rgba{1 - p[0], p[1], p[2], p[3]};
                  });
    check_foreign("kernel void k(global uint4 *a) { a[get_global_id(0)] = a[get_global_id(0)].wzyx; }", "",
                  [](const Rgba& p) {
                      return Rgba{p[3], p[2], p[1], p[0]};
                  });
    CHECK_THROWS_WITH(run_foreign("kernel void k(global int *table, global uchar4 *a, global uchar4 *b) {}"),
                      Contains("table=1,2,3"));
}

TEST_CASE("a kernel runs although another in its file takes 3D images") {
    check_foreign(
        R"(kernel void deep(read_only image3d_t a, sampler_t s, global uint4 *b) { *b = read_imageui(a, s, (int4)0); }
        kernel void k(read_only image2d_t a, write_only image2d_t b) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imageui(b, at, read_imageui(a, at));
        })",
        "kernel=k", [](const Rgba& p) { return p; });
}

TEST_CASE("sizes are known by their usual names") {
    const Sizes sizes{{1, 2}, {3, 4}};
    const auto [names, side] = GENERATE(
        table<const char*, int>({{"in_width inputWidth src_w srcW SRC_COLS width_in inwidth oldWidth", 1},
                                 {"in_height inputHeight src_h source_rows", 2},
                                 {"width w W dst_w outWidth imageWidth img_width numCols ncols width_img", 3},
                                 {"out_height h dstHeight IMAGE_HEIGHT rows newHeight", 4},
                                 {"win hin now filterWidth kernel_width width_window row weight", 0}}));
    for (const std::string_view name : split(names, ' ')) {
        INFO(name);
        CHECK(sizes.named(name).value_or(0) == side);
    }
}

TEST_CASE("size= sets the output, and arguments and values name both sizes") {
    const Picture out = run_foreign(
        fill_kernel(", int src_w, global int *dstWidth, int2 box", "src_w, *dstWidth, box.x, box.y"),
        "size=width/2,height box=width/4,input_width*height");
    CHECK(out.size == Size{18, 6});
    CHECK(first_levels(out) == std::array<long, 4>{37, 18, 4, 222});
    CHECK_THROWS_WITH(run_foreign(fill_kernel(", float h", "1")), Contains("h=1"));
}

TEST_CASE("a parameter may be arithmetic, and is held to its range at the real size") {
    CHECK(filtered({"crop width=width/2 height=height-2 x=width/4"}, noise(foreign_size)).size ==
          Size{18, 4});
    const std::string code = "//! param n int 1 [0, 20]\n//! size n, 2\n" + fill_kernel(", int n", "n");
    CHECK(first_levels(run_foreign(code, "n=width/2"))[0] == 18);
    CHECK_THROWS_WITH(run_foreign(code, "n=width"), Contains("37 is outside the range"));
    CHECK_THROWS_WITH(Filter::parse("blur sigma=widht/2"), Contains("'widht' is not a number"));
    CHECK_THROWS_WITH(Filter::parse("blur sigma=1/0"), Contains("divides by zero"));
    CHECK(Filter::parse("blur sigma=3/2").number("sigma") == 1.5);
}

TEST_CASE("-D defines a macro, also in place of the file's own") {
    const std::string code = "#define B 9\n" + fill_kernel("", "A, B, C, D");
    CHECK(first_levels(run_foreign(code, "-DA=2*3 -D B=5 -DC -DD=width")) ==
          std::array<long, 4>{6, 5, 1, 37});
    CHECK_THROWS_WITH(run_foreign(code, "-DA -DC"), Contains("k.cl:2:") && Contains("-DD=VALUE"));
    for (const char* words : {"'-DA=1; x'", "'-DA=1\n#include'", "-DA=/*", "-D=1", "-DA(x)=1"})
        CHECK_THROWS_WITH(run_foreign(code, words), Contains("-D") && !Contains("compile"));
    CHECK_THROWS_WITH(Filter::parse("blur -DA=1"), Contains("no parameter"));
    CHECK(first_levels(run_foreign("Pixel k(Pixel p) { return plain(A / 255.0f); }", "-DA=7"))[0] == 7);
}

TEST_CASE("a __local that is meant as a plain variable is told how to run") {
    const std::string code =
        "kernel void k(global uchar4 *out) { { __local int n; n = get_global_id(0); out[n] = 7; } }";
    const std::string words = "-D__local=__private -Dlocal=private";
    CHECK_THROWS_WITH(run_foreign(code), Contains(words));
    CHECK(first_levels(run_foreign(code, words))[0] == 7);
}

TEST_CASE("a kernel runs that macros declare, in a branch for its driver alone") {
    const std::string code = R"(#define PICTURE(name) global uchar4 *name
        #define FILTER(name) kernel void name(PICTURE(out), int width)
        #if defined(__x86_64__) || defined(__aarch64__) || defined(__NV_CL_C_VERSION) || __OPENCL_VERSION__ > 120
        FILTER(k) { out[get_global_id(1) * width + get_global_id(0)] = get_global_size(1); }
        #else
        #error "unknown driver"
        #endif)";
    try {
        const Picture out = run_foreign(code);
        CHECK(first_levels(out)[0] == foreign_size.height);
    } catch (const UsageError& error) {
        REQUIRE_THAT(error.what(), Contains("the code does not compile") && Contains("unknown driver"));
        skip("the driver defines none of the macros that the kernel tests");
    }
}

TEST_CASE("range= and group= set the launch, unless the kernel has an argument of that name") {
    const std::string body = " { for (int n = 0; n < 222 && get_global_id(0) == 0; n++) out[n] = "
                             "(uchar4)(get_global_size(0), get_local_size(0), ";
    CHECK(first_levels(run_foreign("void helper(int range) {}\nkernel void k(global uchar4 *out, int size)" +
                                       body + "size, 1); helper(0); }",
                                   "range=width group=8 size=3")) == std::array<long, 4>{40, 8, 3, 1});
}

TEST_CASE("margin= puts rows of zeros around the input") {
    const Picture in = noise(foreign_size);
    for (const Way& way : both_storages)
        check_close(run_foreign("kernel void k(global uchar4 *a, global uchar4 *b, int w) { int n = "
                                "get_global_id(0); b[n] = a[n - 2 * w]; }",
                                "margin=2", way),
                    paint(in.size, [&](int x, int y) { return y < 2 ? Rgba{} : in.at(x, y - 2); }), 0);
}

TEST_CASE("group, range and local lines belong to their pass") {
    const Picture out = run_foreign(R"(//! group 2
        //! pass first
        //! group 6
        //! local tile 6
        //! pass second
        //! range 1
        kernel void first(global uchar4 *out, local int *tile) { out[get_global_id(0)] = (uchar4)(get_local_size(0), get_global_size(0), 0, 0); }
        kernel void second(global uchar4 *p) { if (get_global_id(0) == 0) p[0].zw = (uchar2)(get_local_size(0), get_global_size(0)); })");
    CHECK(first_levels(out) == std::array<long, 4>{6, 222, 2, 2});
    CHECK_THROWS_WITH(foreign_file("//! group 2\n//! group 4"), Contains("k.cl:2") && Contains("twice"));
}

TEST_CASE("a mistyped keyword is reported, and a description is not") {
    for (const auto& [line, meant] : std::map<std::string, std::string>{{"pas blur", "pass"},
                                                                        {"parm gain float 1", "param"},
                                                                        {"gruop 16, 16", "group"},
                                                                        {"Size width / 2, height", "size"},
                                                                        {"locl tile 256", "local"},
                                                                        {"make alpha", "makes alpha"},
                                                                        {"channels gray", "channels grey"}})
        CHECK_THROWS_WITH(foreign_file("//! " + line),
                          Contains("k.cl:1") && Contains("did you mean '" + meant + "'"));
    for (const char* line : {"Pass the picture through.", "ranges widely", "Input image", "sizes vary, a lot",
                             "Keeps grey", "focal blur"})
        CHECK(foreign_file(std::string("//! ") + line).description == line);
}

TEST_CASE("several filters in one text are told to repeat -f") {
    for (const char* text : {"denoise, sharpen", "denoise,sharpen", "blur sigma=2, sharpen",
                             "blur sigma=2,sharpen amount=1", "denoise sharpen"})
        CHECK_THROWS_WITH(Filter::parse(text), Contains("repeat -f") && Contains("-f sharpen"));
    CHECK_THROWS_WITH(Filter::parse("blur scale=2"), !Contains("repeat -f"));
}

TEST_CASE("a path with spaces is told to take quotes") {
    const Scratch scratch;
    const std::string path = scratch.write("my kernel.cl", "Pixel same(Pixel p) { return p; }");
    CHECK_THROWS_WITH(Filter::parse(path + " gain=2"),
                      Contains("\"'" + path + "'\"") && !Contains("repeat -f"));
}

TEST_CASE("the extension of a kernel, a shader or a preset may be in capitals") {
    const Scratch scratch;
    scratch.write("SAME.CL", "Pixel same(Pixel p) { return p; }");
    scratch.write("WHITE.GLSL", "//!HOOK MAIN\nvec4 hook() { return vec4(1.0); }");
    scratch.write("LOOK.CHAIN", "SAME.CL\nWHITE.GLSL\n");
    CHECK(parse_chain({"@LOOK.CHAIN"}, scratch.path()).size() == 2);
}

TEST_CASE("only a close name is suggested") {
    for (const char* name : {"glow", "warp", "flop2", "sepia", "resize"})
        CHECK_THROWS_WITH(Filter::parse(name), !Contains("did you mean"));
    CHECK(suggestion("y", {"x"}).empty());
    CHECK_THROWS_WITH(Filter::parse("bulr"), Contains("did you mean 'blur'"));
}

} // namespace pixelmill::test
