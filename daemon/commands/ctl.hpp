#pragma once

#include "daemon/commands/command.hpp"

namespace pixelmill {

Command add_ctl_command(CLI::App& app);

} // namespace pixelmill
