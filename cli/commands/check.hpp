#pragma once

#include "cli/commands/command.hpp"

namespace pixelmill {

Command add_check_command(CLI::App& app);

/// The hidden command by which the program tries a kernel in a child process.
Command add_trial_command(CLI::App& app);

} // namespace pixelmill
