// What works on a machine that has the program, but not pixelmill-compiler.
#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {

TEST_CASE("the built-ins need no compiler, and a user's file none once its cache has been carried over") {
    const Scratch here;
    const Scratch there;
    std::filesystem::copy_file(program(), there / "pixelmill");
    const auto describe_there = [&](const std::string& filter) {
        return run({there / "pixelmill", "filters", filter}, {"XDG_CACHE_HOME=" + there / "cache"});
    };
    CHECK(describe_there("blur").status == 0);

    const std::string code = "#include \"gain.h\"\nPixel k(Pixel p) { p.r *= GAIN; return p; }";
    for (const Scratch* folder : {&here, &there})
        folder->write("gain.h", "#define GAIN 2");
    const std::string moved = there.write("under another name.cl", code);
    const Result refused = describe_there(moved);
    CHECK(refused.status == 1);
    CHECK_THAT(refused.errors, Contains("under another name.cl") && Contains("pixelmill-compiler"));

    REQUIRE(pixelmill({"filters", here.write("k.cl", code)}, {"XDG_CACHE_HOME=" + here / "cache"}).status ==
            0);
    std::filesystem::copy(here / "cache", there / "cache", std::filesystem::copy_options::recursive);
    CHECK(describe_there(moved).status == 0);
}

} // namespace pixelmill::test
