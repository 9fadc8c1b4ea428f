#pragma once

#include "cli/commands/command.hpp"

namespace pixelmill {

Command add_ctl_command(CLI::App& app);

} // namespace pixelmill
