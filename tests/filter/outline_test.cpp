// What the front end finds in a filter's code.
#include "core/error.hpp"
#include "filter/parse/filter_file.hpp"
#include "tests/filter/mutations.hpp"

#include <regex>

namespace pixelmill::test {
namespace {

FilterFile outlined(const std::string& text, const std::string& name = "k.cl") {
    return {SourceText::from_text(name, text), false};
}

/// "TYPE NAME, ..." with a star after a pointer's type.
std::string signature_text(const Outline& outline, const std::string& function) {
    std::string text;
    REQUIRE(outline.function(function));
    for (const Argument& argument : outline.function(function)->signature)
        text += fmt::format("{}{}{} {}", text.empty() ? "" : ", ", argument.type,
                            argument.space == Argument::Space::value ? "" : "*", argument.name);
    return text;
}

/// The counts of the loops that are unrolled in a kernel with this body.
std::string unrolled_counts(const std::string& body, const std::string& before = "") {
    const FilterFile file =
        outlined("int f(int a, int b);\n" + before + "\nkernel void k(int n) {" + body + "}");
    return std::regex_replace(edited(file.source.code, file.outline.unroll_edits),
                              std::regex(R"(unroll (\d+).. for)"), "$1 ",
                              std::regex_constants::format_no_copy);
}

} // namespace

TEST_CASE("signatures are seen through macros and typedefs") {
    const FilterFile file = outlined(R"(typedef unsigned char byte; typedef byte sample;
        #define DECLARE(name) kernel void name##_line(global sample *pixels, unsigned count)
        #define ACROSS 0
        int row(int range) { return get_global_id(1); }
        DECLARE(one) { pixels[get_global_id(ACROSS)] = count; }
        DECLARE(each) { pixels[row(0)] = get_local_id(0); })");
    CHECK(signature_text(file.outline, "one_line") == "uchar* pixels, uint count");
    CHECK(file.outline.plain_type("sample") == "uchar");
    CHECK_FALSE(file.outline.needs("one_line").second_dimension);
    CHECK_FALSE(file.outline.needs("one_line").work_groups);
    CHECK(file.outline.needs("each_line").second_dimension);
    CHECK(file.outline.needs("each_line").work_groups);
    CHECK(file.has_argument("count"));
    CHECK_FALSE(file.has_argument("range"));
}

TEST_CASE("an outline covers the branches of every driver, but not code that is switched off") {
    const Outline outline = outlined(R"(#if defined(__NV_CL_C_VERSION) && __NV_CL_C_VERSION >= 120
        #define FAST
        #endif
        #ifdef FAST
        kernel void tiled(global int *a) { a[get_local_id(0)] = nvidia_only(get_global_id(1)); }
        #elif defined(cl_amd_media_ops)
        kernel void tiled(global int *a) { printf("%d", amd_bfe(1, 2, 3)); }
        #else
        #error "no such driver"
        #endif
        kernel void line(global int *a) {
        #if 0
            a[get_global_id(1)] = 0;
        #endif
        })")
                                .outline;
    const Outline::Needs tiled = outline.needs("tiled");
    CHECK((tiled.work_groups && tiled.second_dimension && tiled.prints));
    CHECK_FALSE(outline.needs("line").second_dimension);
}

TEST_CASE("the short form may reuse the names of the prelude and of OpenCL") {
    const Outline outline = outlined(R"(typedef struct { float gain; } Place;
        enum { g, soft };
        #if LANES == 16
        float only_on_lanes(float a) { return a; }
        #endif
        float blend(float a) { return a; }
        float mix(float a) { return a; }
        Pixel clamped(Picture source, lane gain, bool on) { Place at = {mix(blend(g))}; gain = load(source, 0, 0).g; return plain(at.gain); })")
                                .outline;
    CHECK(outline.errors.empty());
    CHECK(signature_text(outline, "clamped") == "Picture source, lane gain, bool on");
    CHECK(outline.names ==
          std::set<std::string>{"Place", "blend", "clamped", "mix", "only_on_lanes", "soft"});
}

TEST_CASE("samplers and typedefs of images are edited in place, wherever the file lies") {
    const std::string code =
        "typedef write_only\nimage2d_t Out; sampler_t a = 0, b = 0; constant sampler_t c = 0;\n"
        "kernel void k(Out out) {}";
    for (const std::string name : {"k.cl", "/a/much/longer/path.cl"}) {
        const FilterFile file = outlined(code, name);
        CHECK(edited(file.source.code, file.outline.image_edits) ==
              "#define Out __write_only image2d_t\n#line 1 \"" + name +
                  "\"\n\n; __constant sampler_t a = 0, b = 0; constant sampler_t c = 0;\nkernel void k(Out "
                  "out) {}\n");
    }
}

TEST_CASE("the front end's errors name the user's line") {
    CHECK_THROWS_WITH(outlined("// {\n#if 0\n{\n#endif\nkernel void k() { if (1) {\n}"),
                      Contains("k.cl:5:17: error: a '}' is missing"));
    CHECK_THROWS_WITH(outlined("#include \"warp.h\"\n\nColour k(Pixel p) { return p; }"),
                      Contains("k.cl:3:1: error: unknown type name 'Colour'"));
    CHECK_NOTHROW(outlined("kernel void k() { int a[] = {1 2}; }"));
}

TEST_CASE("only an #include that the preprocessor would see is replaced") {
    const std::string code = SourceText::from_text("k.cl", R"(/* "
        #include "over.h" */ // #include "over.h"
        constant char text[] = "/* \" ";
        /**/ # include /* here */ "warp.h")")
                                 .code;
    CHECK_THAT(code, Contains("#line 1 \"warp.h\"") && !Contains("#line 1 \"over.h\""));
}

TEST_CASE("a small window is unrolled, whatever names its size") {
    CHECK(unrolled_counts("for (int y = -3; y <= 3; y++) for (uint x = 0; x < 4; ++x) n += f(x, y);") ==
          "7 4 ");
    CHECK(unrolled_counts("const int r = 2; for (n = -r; n < 2 * SIDE; n++) { f(n, 0); }",
                          "#define SIDE (1 + 2)") == "8 ");
}

TEST_CASE("loops that are long, heavy or of unknown length are left alone") {
    CHECK(
        unrolled_counts("for (int i = 0; i < 1000; i++) f(i, 0); for (int i = 0; i < n; i++) {} for (;;) {}")
            .empty());
    CHECK(unrolled_counts("for (int y = -15; y <= 15; y++) for (int x = -15; x <= 15; x++) f(x, y);") ==
          "31 ");
    CHECK(unrolled_counts("for (int i = 0; i < 30; i++) g();",
                          "void g() { for (int j = 0; j < 20; j++) f(j, 0); }") == "20 ");
    CHECK(unrolled_counts("\n#pragma unroll\nfor (int i = 0; i < 3; i++) f(i, 0);").empty());
}

TEST_CASE("damaged code is refused, or has edits that lie within it", "[fuzz]") {
    const std::string sample =
        "const sampler_t s = 0;\nkernel void k(image2d_t a, global float4 *b) {\n"
        "for (int i = 0; i < 3; i++) { b[i] = read_imagef(a, s, (int2)get_global_id(1)); } }";
    constexpr long times_fewer = 60; // Each text starts the front end.
    for_mutations(
        {sample},
        [](const std::string& text) {
            const FilterFile file = outlined(text);
            const std::string code = edited(file.source.code, file.outline.unroll_edits);
            return std::regex_replace(code, std::regex(R"(_Pragma..unroll \d+.. for)"), "for") ==
                   file.source.code;
        },
        times_fewer);
}

} // namespace pixelmill::test
