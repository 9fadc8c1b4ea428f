#include "filter/check/inspection.hpp"
#include "filter/parse/filter_file.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {

TEST_CASE("only the values of a function of one pixel, without loops or arrays, need no trial") {
    const auto [code, harmful] = GENERATE(table<const char*, bool>({
        {"Pixel k(Pixel p, float gain) { p.r *= gain; /* for a while [0] */ return p; }", false},
        {"Pixel k(Pixel p, int n) { do n += n; while (n < 9); return p; }", true},
        {"#define EACH for (int i = 0; i < 9; i += n)\nPixel k(Pixel p, int n) { EACH p.r *= 2; return p; }",
         true},
        {"Pixel k(Pixel p, int n) { float a[2] = {0, 1}; p.r = a[n]; return p; }", true},
        {"Pixel k(Pixel p, __global const float *a, int n) { p.r = *(a + n); return p; }", true},
        {"Pixel k(Pixel p, int n) { return n ? k(p, n - 1) : p; }", true},
        {"Pixel k(Pixel p, int n) {\n#ifdef __NV_CL_C_VERSION\nwhile (n) {}\n#endif\nreturn p; }", true},
        {"Pixel k(Picture source, int n) { return load(source, n, 0); }", true},
        {"__kernel void k(write_only image2d_t out, int n) { write_imagef(out, (int2)n, 0); }", true},
    }));
    INFO(code);
    CHECK(values_can_harm(FilterFile(SourceText::from_text("k.cl", code), false)) == harmful);
}

} // namespace pixelmill::test
