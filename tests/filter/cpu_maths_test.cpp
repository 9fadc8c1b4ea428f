#include "tests/filter/harness.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {

TEST_CASE("the quick maths for CPUs is as accurate as OpenCL asks, for any arguments", "[cpu]") {
    if (!engine(StorageChoice::buffer).on_cpu())
        return skip("the device does not get the code for a CPU");
    // Each work item compares with the library's function for doubles, and writes the number of one that
    // fails.
    const Scratch scratch;
    const std::string kernel = scratch.write("maths.cl", R"(
        #pragma OPENCL EXTENSION cl_khr_fp64 : enable
        __constant float special[] = {0.0f, -0.0f, 1, -1, 2, -2, 0.5f, 3, INFINITY, -INFINITY, __builtin_nanf(""), FLT_MIN, FLT_MAX,
                                      1e-40f, M_PI_F, M_PI_2_F};
        float argument(uint seed) {
            seed *= 0x9e3779b1, seed ^= seed >> 15, seed *= 0x85ebca6b, seed ^= seed >> 13;
            const float unit = (int)seed / 2147483648.0f;
            switch (seed % 6) {
            case 0: return as_float(seed);
            case 1: return special[seed / 6 % 16];
            case 2: return rint(unit * 20);
            case 3: return unit * 1000000;
            case 4: return unit * 100;
            default: return unit * 2;
            }
        }
        bool right(float quick, double exact, uint steps) {
            return isnan(exact) ? isnan(quick) : quick == (float)exact || abs(as_int(quick) - as_int((float)exact)) <= steps;
        }
        #define ONE(name, steps) number++; if (!right(name(x), name((double)x), steps)) failed = number;
        #define TWO(name, steps) number++; if (!right(name((float3)x, y).z, name((double)x, (double)y), steps)) failed = number;
        __kernel void maths(__global uchar4 *out) {
            const uint n = get_global_id(0);
            const float x = argument(2 * n), y = argument(2 * n + 1);
            uchar number = 0, failed = 0;
            ONE(exp, 2) ONE(exp2, 2) ONE(exp10, 1) ONE(expm1, 1) ONE(log, 2) ONE(log2, 2) ONE(log10, 1) ONE(log1p, 1)
            ONE(sin, 3) ONE(cos, 3) ONE(tan, 4) ONE(sinpi, 3) ONE(cospi, 3) ONE(asin, 3) ONE(acos, 3) ONE(atan, 4)
            ONE(sinh, 1) ONE(cosh, 1) ONE(tanh, 4) ONE(cbrt, 1) ONE(floor, 0) ONE(ceil, 0) ONE(rint, 0)
            TWO(atan2, 5) TWO(pow, 15) TWO(powr, 15) TWO(hypot, 1) TWO(fmod, 0)
            const float base = n % 20, cubed = n % 2;
            if (pow(base, 2 + cubed) != base * base * (n % 2 ? base : 1) || cos(0 * base) != 1)
                failed = 255;
            const float4 levels = (float4)(x, y, x / 2, y * 100);
            out[n] = (uchar4)(failed, any(convert_uchar4_sat_rte(levels) != convert_uchar4(fmin(rint(fmax(levels, 0)), 255))), 0, 0);
        })");
    const Size size{512, 256};
    check_close(filtered({kernel}, noise(size)), paint(size, [](int, int) { return Rgba{}; }), 0);
}

} // namespace pixelmill::test
