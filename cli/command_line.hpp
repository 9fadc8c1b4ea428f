#pragma once

namespace pixelmill {

/// Runs the command that the arguments name, reports its failure, and returns the exit status.
int run_command_line(int argc, char** argv, const char* version);

} // namespace pixelmill
