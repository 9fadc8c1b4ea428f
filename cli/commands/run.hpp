#pragma once

#include "cli/commands/command.hpp"

namespace pixelmill {

Command add_run_command(CLI::App& app);
/// Hidden: the child process of a watched folder.
Command add_job_command(CLI::App& app);

} // namespace pixelmill
