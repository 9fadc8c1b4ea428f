// What concerns the whole process. The pipeline leaves all of this to the program that embeds it.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace pixelmill {

/// This program, for starting child processes. The name stays valid after an upgrade has replaced the file.
inline constexpr const char* this_program = "/proc/self/exe";

/// How an Engine starts a kernel's trial.
inline std::vector<std::string> own_trial_command() {
    return {this_program, "trial"};
}

/// Returns the real standard output. OpenCL drivers send a kernel's printf to descriptor 1, so the first call
/// moves standard output to another descriptor, and points 1 at standard error.
inline int claim_standard_output() {
    static const int descriptor = [] {
        const int moved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        return moved;
    }();
    return descriptor;
}

} // namespace pixelmill
