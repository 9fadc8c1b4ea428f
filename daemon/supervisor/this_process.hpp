// What concerns the whole process. The pipeline leaves all of this to the program that embeds it.
#pragma once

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
int claim_standard_output();

} // namespace pixelmill
