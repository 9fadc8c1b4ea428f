#include "daemon/supervisor/this_process.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace pixelmill {

int claim_standard_output() {
    static const int descriptor = [] {
        const int moved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        return moved;
    }();
    return descriptor;
}

} // namespace pixelmill
