#define CATCH_CONFIG_RUNNER
#include "tests/support/test.hpp"

#include <cstdlib>

namespace pixelmill::test {
namespace {

bool skipped_any = false;

} // namespace

void skip(const std::string& reason) {
    WARN("Skipped: " << reason);
    skipped_any = true;
}

} // namespace pixelmill::test

int main(int argc, char** argv) {
    // Built programs are kept with the build, not in the user's own cache.
    setenv("XDG_CACHE_HOME", PIXELMILL_BINARY_DIR "/test-cache", 0);
    constexpr int skipped_status = 77; // SKIP_RETURN_CODE in tests/CMakeLists.txt.
    if (Catch::Session().run(argc, argv) != 0)
        return EXIT_FAILURE;
    return pixelmill::test::skipped_any ? skipped_status : EXIT_SUCCESS;
}
