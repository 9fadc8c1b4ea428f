#pragma once

#include "cli/commands/command.hpp"

namespace pixelmill {

Command add_serve_command(CLI::App& app);
/// Hidden: the child process of service/builder.hpp.
Command add_build_command(CLI::App& app);

} // namespace pixelmill
