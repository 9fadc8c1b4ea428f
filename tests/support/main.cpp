#define CATCH_CONFIG_RUNNER
#include "compute/device_choice.hpp"
#include "tests/support/test.hpp"

#include <cstdio>
#include <cstdlib>

namespace pixelmill::test {
namespace {

int skips = 0;

} // namespace

void skip(const std::string& reason) {
    WARN("Skipped: " << reason);
    ++skips;
}

} // namespace pixelmill::test

int main(int argc, char** argv) {
    // Built programs are kept with the build, not in the user's own cache.
    setenv("XDG_CACHE_HOME", PIXELMILL_BINARY_DIR "/test-cache", 0);
    setenv(pixelmill::pocl_specialization_variable, "0", 0);
    constexpr int skipped_status = 77; // SKIP_RETURN_CODE in tests/CMakeLists.txt.
    if (Catch::Session().run(argc, argv) != 0)
        return EXIT_FAILURE;
    if (pixelmill::test::skips == 0)
        return EXIT_SUCCESS;
    std::printf("Skipped, although counted above: %d\n", pixelmill::test::skips);
    return skipped_status;
}
