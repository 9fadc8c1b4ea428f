// The GLSL of a shader's passes.
#include "core/error.hpp"
#include "tests/filter/scalar_comparison.hpp"
#include "tests/filter/shader_harness.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill::test {
namespace {

void check_shader(const std::string& filter, const std::function<Rgba(const Picture&, int x, int y)>& rule,
                  Size factor = {1, 1}) {
    for (const Way& way : both_storages) {
        for (const Size size : {Size{1, 1}, Size{38, 10}}) {
            INFO(way.name());
            const Picture in = opaque_noise(size);
            check_close(filtered({filter}, in, way),
                        paint({size.width * factor.width, size.height * factor.height},
                              [&](int x, int y) { return rule(in, x, y); }),
                        0.51);
        }
    }
}

/// `code` has lines such as `SAME(a, b);`, and `one`, which the compilers do not know. The test names the
/// first line that fails.
void check_glsl(const std::string& before, const std::string& code) {
    Shaders shaders;
    const std::string filter = shaders.add(
        "//!PARAM one\n//!TYPE float\n1\n" + before +
        "\n#define SAME(a, b) if (failed == 0 && !(distance(vec4(a), vec4(b)) < 1e-3)) failed = __LINE__\n"
        "vec4 hook() { int failed = 0; const int i1 = int(one); const uint u1 = uint(one);\n#line 1\n" +
        code + "\nreturn vec4(failed / 255.0, 1, 0, 1); }");
    for (const Way& way : both_storages) {
        INFO(way.name());
        const Rgba result = filtered({filter}, opaque_noise({3, 1}), way).at(2, 0);
        const long failed_line = std::lround(255 * result[0]);
        CHECK(failed_line == 0);
        CHECK(result[1] == 1);
    }
}

std::string refusal_of(const std::string& filter) try {
    filtered({filter}, opaque_noise({3, 1}));
    return "";
} catch (const UsageError& error) {
    return error.what();
}

} // namespace

TEST_CASE("a shader reads whole and fractional offsets, and edges repeat") {
    Shaders shaders;
    const std::string filter = shaders.add_hook(R"(vec4 hook() {
        float row = 0.0;
        for (float dx = -1.0; dx <= 1.0; dx++)
            row += HOOKED_tex(HOOKED_pos + vec2(dx, 1) * HOOKED_pt).r / 3.0;
        float creeping = 0.0;
        for (float dx = 0.0; dx < 1.0; dx += 0.5)
            creeping += HOOKED_texOff(vec2(dx, 0)).g / 2.0;
        return vec4(row, creeping, dot(HOOKED_gather(HOOKED_pos - 0.5 * HOOKED_pt, 2), vec4(0.1, 0.2, 0.3, 0.4)), 0);
    })");
    check_shader(filter, [](const Picture& in, int x, int y) {
        return Rgba{(in.at(x - 1, y + 1)[0] + in.at(x, y + 1)[0] + in.at(x + 1, y + 1)[0]) / 3,
                    0.75 * in.at(x, y)[1] + 0.25 * in.at(x + 1, y)[1],
                    0.1 * in.at(x - 1, y)[2] + 0.2 * in.at(x, y)[2] + 0.3 * in.at(x, y - 1)[2] +
                        0.4 * in.at(x - 1, y - 1)[2],
                    1};
    });
    if (can_vectorise())
        CHECK(vectorisation_of(filter) == "vectorised");
}

TEST_CASE("a read at a whole offset is exact, and takes nothing of its neighbours") {
    Shaders shaders;
    // Any share of an infinite neighbour would show.
    const std::string filter = shaders.add(R"(//!HOOK MAIN
        //!SAVE STRIPES
        vec4 hook() { return vec4(int(gl_FragCoord.x) % 2 == 0 ? 0.5 : uintBitsToFloat(0x7f800000u)); }
        //!HOOK MAIN
        //!BIND STRIPES
        vec4 hook() { return int(gl_FragCoord.x) % 2 == 0 ? STRIPES_tex(STRIPES_pos) : STRIPES_texOff(ivec2(-1, 3)); })");
    check_shader(filter, [](const Picture&, int, int) { return Rgba{0.5, 0.5, 0.5, 1}; });
}

TEST_CASE("a pixel's column is exact where a shader works it out from its position") {
    Shaders shaders;
    check_shader(shaders.add_hook(R"(vec4 hook() {
        const float column = HOOKED_pos.x * HOOKED_size.x - 0.5;
        float last;
        for (float x = column; x < column + 1.5; x++)
            last = HOOKED_tex(vec2((x + 0.5) * HOOKED_pt.x, HOOKED_pos.y)).b;
        return vec4(mod(floor(column), 2.0), fract(column), last, 1);
    })"),
                 [](const Picture& in, int x, int y) {
                     return Rgba{1.0 * (x % 2), 0, in.at(x + 1, y)[2], 1};
                 });
}

TEST_CASE("saved textures are unclamped, and a pass may be larger than what it reads") {
    Shaders shaders;
    check_shader(shaders.add(R"(//!HOOK MAIN
        //!BIND HOOKED
        //!SAVE FEATURES
        vec4 hook() { const vec4 p = HOOKED_texOff(0); return vec4(p.rgb, 1.0 - p.r) * -300.0; }
        //!HOOK MAIN
        //!BIND FEATURES
        //!WIDTH FEATURES.w 2 *
        //!HEIGHT FEATURES.h 2 *
        //!WHEN OUTPUT.w MAIN.w >
        vec4 hook() {
            const vec2 within = fract(FEATURES_pos * FEATURES_size);
            const ivec2 corner = ivec2(within * 2.0);
            return vec4(FEATURES_tex(FEATURES_pos + (0.5 - within) * FEATURES_pt)[corner.y * 2 + corner.x] / -300.0);
        })"),
                 [](const Picture& in, int x, int y) {
                     const int corner = y % 2 * 2 + x % 2;
                     const double level =
                         corner < 3 ? in.at(x / 2, y / 2)[corner] : 1 - in.at(x / 2, y / 2)[0];
                     return Rgba{level, level, level, 1};
                 },
                 {2, 2});
}

TEST_CASE("derivatives are differences within squares of four pixels, and texelFetch gives 0 outside") {
    Shaders shaders;
    check_shader(shaders.add_hook(R"(vec4 hook() {
        const vec4 p = HOOKED_texOff(0);
        return vec4(dFdx(p.r) + 0.5, fwidth(p.g), texelFetch(HOOKED_raw, ivec2(gl_FragCoord.xy) - 1, 0).b, 1);
    })"),
                 [](const Picture& in, int x, int y) {
                     const auto across = [&](int c) { return in.at(x | 1, y)[c] - in.at(x & ~1, y)[c]; };
                     return Rgba{across(0) + 0.5,
                                 std::abs(across(1)) + std::abs(in.at(x, y | 1)[1] - in.at(x, y & ~1)[1]),
                                 x > 0 && y > 0 ? in.at(x - 1, y - 1)[2] : 0, 1};
                 });
}

TEST_CASE("GLSL's control flow, arrays and structs keep their meaning") {
    check_glsl(R"(//!HOOK MAIN
        struct Item { int count; vec2 place; };
        const float table[4] = float[](0.5, 1.5, 2.5, 3.5);
        float counter = 2.0;
        int first_above(float limit) { for (int i = 0; i < 9; i++) if (i * i > limit) return i; return -1; }
        void bump(inout vec2 v, out int old) { old = int(v.y); v += counter++; }
        int cases(int n) { int r = 0; switch (n) { case 0: r += 1; case 1: case 5: r += 2; break; case 2: return 7; default: r = 9; } return r; })",
               R"(SAME(first_above(10.0 * one), 4); SAME(first_above(100.0 * one), -1);
        SAME(ivec4(cases(i1 - 1), cases(i1), cases(2 * i1), cases(3 * i1)), vec4(3, 2, 7, 9));
        int sum = 0; for (int i = 0; i < 20 * i1; i++) { if (i % 2 == 0) continue; if (i > 7) break; sum += i; } SAME(sum, 16);
        int a = i1, b = 2, rounds = 0; do { int t = a; a = b; b = t; } while (++rounds < 3 * i1); SAME(10 * a + b, 21);
        vec2 v = vec2(one); int old; bump(v, old); bump(v, old); SAME(vec4(v, old, counter), vec4(6, 6, 3, 4));
        Item items[3]; items[i1] = Item(4, vec2(5, 6)); items[2 * i1].place[i1] = 8.0;
        SAME(vec4(items[i1].count, items[1].place, items[i1 + 1].place.y), vec4(4, 5, 6, 8));
        SAME(table[2 * i1], 2.5); SAME(table[1000000 * i1], 3.5); items[-1000000 * i1].count = 1;
        float unset; unset += one; SAME(unset, 1);)");
}

TEST_CASE("GLSL's operators and built-in functions keep their meaning") {
    check_glsl(
        "//!HOOK MAIN",
        R"(const mat3x2 m = mat3x2(one, 2, 3, 4, 5, 6); SAME((m * vec3(1, 10, 100)).xyxy, vec4(531, 642, 531, 642));
        SAME(vec4(vec2(1, 10) * m, 0), vec4(21, 43, 65, 0)); SAME(m * transpose(m), vec4(35, 44, 44, 56));
        SAME(outerProduct(vec2(one, 2), vec2(3, 5)), vec4(3, 6, 5, 10));
        const mat3 n = mat3(2, 0, one, 1, 3, 0, 0, 1, 4); SAME(determinant(n), 25); SAME(vec4(inverse(n) * (n * vec3(1, 2, 3)), 0), vec4(1, 2, 3, 0));
        SAME(vec4(mod(-one, 3.0), fract(-0.25 * one), ceil(1.5 * one), floor(-1.5 * one)), vec4(2, 0.75, 2, -2));
        SAME(ivec4(-7 * i1 / 2, 7 * i1 % 4, -8 * i1 >> 1, int(-1.5 * one)), vec4(-3, 3, -4, -1)); sign(7 / (i1 - 1));
        SAME(uvec4(0xfffffff0u * u1 / 0x10000000u, uint(3e9 * one) >> 28, min(u1, 0xffffffffu), abs(-i1)), vec4(15, 11, 1, 1));
        const float nan = (one - 1.0) / (one - 1.0); SAME(vec4(max(nan, one), min(one, nan), max(0.5, nan), clamp(nan, 0.0, 1.0)), vec4(1, 1, 0.5, 0));
        SAME(vec4(smoothstep(0.0, 4.0, one), step(2.0, one), mix(2.0, 4.0, one / 4.0), sign(-one)), vec4(0.15625, 0, 2.5, -1));
        SAME(mix(vec4(1), vec4(2), lessThan(vec4(0, 1, 2, -1), vec4(one))), vec4(2, 1, 1, 2));
        SAME(vec4(cross(vec3(one, 2, 3), vec3(4, 5, 6)), length(vec2(3, 4) * one)), vec4(-3, 6, -3, 5));
        SAME(vec4(reflect(vec2(one, -1), vec2(0, 1)), refract(vec2(0.6, -0.8) * one, vec2(0, 1), 0.5)), vec4(1, 1, 0.3, -0.95394));
        SAME(vec4(pow(2.0 * one, 3.5), atan(one, -1.0), inversesqrt(4.0 * one), exp2(log2(5.0 * one))), vec4(11.3137, 2.35619, 0.5, 5));
        float whole; const float part = modf(-2.75 * one, whole); SAME(vec4(whole, part, ldexp(one, 3), normalize(-2.0 * one)), vec4(-2, -0.75, 8, -1));
        SAME(ivec4(findMSB(40 * i1), findLSB(40 * i1), bitCount(7 * i1), bitfieldExtract(0xe0 * i1, 4, 4)), vec4(5, 3, 3, -2));
        SAME(unpackSnorm4x8(packSnorm4x8(vec4(-one, 0, 2, 1.0 / 127.0))), vec4(-1, 0, 1, 1.0 / 127.0));
        SAME(packUnorm2x16(vec2(0, one)) >> 24, 255); SAME(delinearize(linearize(vec4(0.3 * one))), 0.3);)");
}

TEST_CASE("a shader's own textures have formats, filters, borders and up to three dimensions") {
    check_glsl(R"(//!TEXTURE LINE
        //!SIZE 4
        //!FORMAT r8
        //!BORDER MIRROR
        003366ff
        //!TEXTURE SQUARE
        //!SIZE 2 2
        //!FORMAT rg16hf
        //!FILTER LINEAR
        //!BORDER REPEAT
        0000003c 004000bc
        0044003c 004600bc
        //!TEXTURE CUBE
        //!SIZE 1 1 2
        //!FORMAT r16f
        //!FILTER LINEAR
        0000803f0000a040
        //!HOOK MAIN
        //!BIND LINE
        //!BIND SQUARE
        //!BIND CUBE)",
               R"(SAME(texture(LINE, 0.3 * one), vec4(0.2, 0, 0, 1)); SAME(LINE_tex(1.3 * one).r, 0.4);
        SAME(texture(SQUARE, vec2(0.375, 0.25) * one), vec4(0.5, 0.5, 0, 1)); SAME(texture(SQUARE, vec2(0, -0.25) * one).r, 5);
        SAME(textureOffset(SQUARE, vec2(0.25) * one, ivec2(1, 1)).r, 6); SAME(texelFetch(SQUARE, ivec2(0, i1), 0).r, 4);
        SAME(texture(CUBE, vec3(0.375 * one)).r, 2); SAME(vec4(textureSize(CUBE, 0), 0), vec4(1, 1, 2, 0));)");
}

TEST_CASE("compute shaders share memory across barriers") {
    Shaders shaders;
    // Each group of 8x2 pixels is turned by half a circle, and blue counts its threads.
    const auto turning = [&](const std::string& wait) {
        return shaders.add_hook(R"(//!COMPUTE 8 2
            shared vec2 tile[2][8];
            shared int count;
            void hook() {
                const uvec2 own = gl_LocalInvocationID.xy;
                tile[own.y][own.x] = HOOKED_tex(HOOKED_map(ivec2(gl_GlobalInvocationID))).rg;
                atomicAdd(count, 1);
                )" + wait + R"(
                if (gl_LocalInvocationIndex != 3)
                    imageStore(out_image, ivec2(gl_GlobalInvocationID), vec4(tile[1 - own.y][7 - own.x], count / 255.0, 1));
            })");
    };
    const auto rule = [](const Picture& in, int x, int y) {
        const Rgba& from = in.at(x ^ 7, y ^ 1);
        return x % 8 == 3 && y % 2 == 0 ? Rgba{0, 0, 0, 1} : Rgba{from[0], from[1], 16.0 / 255, 1};
    };
    const std::string plain = turning("barrier();");
    const std::string looping = turning("for (int i = 0; i < int(input_size.y); i++) barrier();");
    check_shader(plain, rule);
    check_shader(looping, rule);
    if (can_vectorise()) {
        CHECK(vectorisation_of(plain) == "vectorised");
        CHECK_THAT(vectorisation_of(looping), Contains("a barrier in a loop"));
    }
}

TEST_CASE("Shadertoy's mainImage counts rows from the bottom, and gets the time") {
    Shaders shaders;
    const std::string filter = shaders.add(R"(float random(float x) { return x; }
        void mainImage(out vec4 colour, in vec2 at) {
            const vec2 above = (at + vec2(0, 1)) / iResolution.xy;
            colour = vec4(texture(iChannel0, above).r, (at.y - 0.5) / 255.0, random(iTime) + float(iFrame) / 255.0, 0);
        })");
    const Picture in = opaque_noise({38, 10});
    check_close(filtered({filter}, {in, in}).at(1),
                paint(in.size,
                      [&](int x, int y) {
                          return Rgba{in.at(x, y - 1)[0], (9 - y) / 255.0, 0.04 + 1 / 255.0, 1};
                      }),
                0.51);
    CHECK(filtered({filter + " width=76"}, in).size == Size{76, 20});
}

TEST_CASE("errors and unsupported GLSL are refused with the shader's own line") {
    Shaders shaders;
    const auto refusal = [&](const std::string& code) { return refusal_of(shaders.add_hook(code)); };
    CHECK_THAT(refusal("vec4 hook() {\nreturn LUMA_pos; }"),
               Contains(".glsl:4: error: 'LUMA_pos' : undeclared identifier\n    return LUMA_pos; }"));
    CHECK_THAT(refusal("vec4 hook() {\n\nif (HOOKED_pos.x > 0.5) discard;\nreturn vec4(0); }"),
               Contains(".glsl:5: error: discard is not supported"));
    CHECK_THAT(refusal("vec4 hook() {\nreturn vec4(double(random) * 2.0); }"),
               Contains(".glsl:4: error: doubles"));
    CHECK_THAT(
        refusal("layout(binding = 0) uniform sampler3D own;\nvec4 hook() { return texture(own, vec3(0)); }"),
        Contains(".glsl:4: error: only the textures"));
    CHECK_THAT(refusal("vec4 hoook() { return vec4(0); }"), Contains(".glsl:1: error: 'hook'"));
}

TEST_CASE("a kernel's pass `as float` stays in buffers, and the passes beside it keep their levels") {
    const Scratch scratch;
    const std::string filter = scratch.write("k.cl", R"(//! pass spread as float
        //! pass shift
        //! pass finish
        #define AT (int2)(get_global_id(0), get_global_id(1))
        __constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE;
        __kernel void spread(__read_only image2d_t a, __write_only image2d_t b) { write_imagef(b, AT, read_imagef(a, AT) * -100); }
        __kernel void shift(__read_only image2d_t a, __write_only image2d_t b) { write_imagef(b, AT, read_imagef(a, edge, AT + 1) / -50); }
        __kernel void finish(__read_only image2d_t a, __read_only image2d_t spread, __write_only image2d_t b) {
            write_imagef(b, AT, (float4)(read_imagef(a, AT).x / 2, read_imagef(spread, AT).yzw / -100));
        })");
    check_shader(filter, [](const Picture& in, int x, int y) {
        return Rgba{std::min(in.at(x + 1, y + 1)[0], 0.5), in.at(x, y)[1], in.at(x, y)[2], 1};
    });
    if (can_vectorise())
        CHECK(vectorisation_of(filter) == "vectorised");
}

} // namespace pixelmill::test
