#define CATCH_CONFIG_RUNNER
#include "tests/support/test.hpp"

#include <cstdlib>

int main(int argc, char** argv) {
    // Built programs are kept with the build, not in the user's own cache.
    setenv("XDG_CACHE_HOME", PIXELMILL_BINARY_DIR "/test-cache", 0);
    return Catch::Session().run(argc, argv);
}
