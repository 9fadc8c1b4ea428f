#include "tests/filter/random_kernel.hpp"
#include "tests/filter/scalar_comparison.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <cstdlib>

namespace pixelmill::test {

// PIXELMILL_KERNEL_SEEDS=FIRST-LAST tries other kernels, or more of them.
TEST_CASE("random kernels give exactly the pixels of the scalar path") {
    if (!can_vectorise())
        return;
    const char* setting = std::getenv("PIXELMILL_KERNEL_SEEDS");
    const std::string seeds = setting ? setting : "1-10";
    const Scratch scratch;
    for (auto seed = std::stoul(seeds); seed <= std::stoul(seeds.substr(seeds.find('-') + 1)); ++seed) {
        const std::string source = random_kernel(seed);
        INFO("seed " << seed << ":\n" << source);
        check_like_scalar(scratch.write("random.cl", source), 0);
    }
}

} // namespace pixelmill::test
