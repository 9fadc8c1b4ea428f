#include "filter/parse/unrolling.hpp"
#include "tests/support/test.hpp"

#include <regex>

namespace pixelmill::test {
namespace {

/// The counts of the wishes that a function with this body gets.
std::string wishes(const std::string& body, const std::string& before = "") {
    const std::string result = with_small_loops_unrolled(before + "\nvoid k(int n) {" + body + "}");
    return std::regex_replace(result, std::regex(R"(unroll (\d+))"), "$1 ",
                              std::regex_constants::format_no_copy);
}

} // namespace

TEST_CASE("a small window is unrolled, whatever names its size") {
    CHECK(wishes("for (int y = -3; y <= 3; y++) for (uint x = 0; x < 4; ++x) sum += f(x, y);") == "7 4 ");
    CHECK(wishes("const int r = 2; for (i = -r; i < 2 * SIDE; i++) { f(i); }", "#define SIDE (1 + 2)") ==
          "8 ");
}

TEST_CASE("loops that are long, heavy or of unknown length are left alone") {
    CHECK(wishes("for (int i = 0; i < 1000; i++) f(i);").empty());
    CHECK(wishes("for (int i = 0; i < n; i++) f(i); for (;;) {} for").empty());
    CHECK(wishes("for (int y = -15; y <= 15; y++) for (int x = -15; x <= 15; x++) f(x, y);") == "31 ");
    CHECK(wishes("for (int i = 0; i < 30; i++) g();", "void g() { for (int j = 0; j < 20; j++) f(j); }") ==
          "20 ");
    CHECK(wishes("\n#pragma unroll\nfor (int i = 0; i < 3; i++) f(i);").empty());
}

} // namespace pixelmill::test
